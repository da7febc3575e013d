"""Install vaultkit in Claude Code or Codex for this user, and remove it."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from vaultkit.agents import entries
from vaultkit.agents.launch import INSTALL_MCP, has_mcp
from vaultkit.agents.settings import Change, FileEdit, json_edit, toml_edit
from vaultkit.agents.skill import is_unedited, skill_text
from vaultkit.context import find_vault
from vaultkit.errors import VaultkitError
from vaultkit.files import typed_path
from vaultkit.machine import load_machine
from vaultkit.memory.claude import config_folder, expand

# Codex hides every other variable from a server. These find the vault, and let git push.
_CODEX_PASSES = [
    "SSH_AUTH_SOCK",
    "CLAUDE_CONFIG_DIR",
    *(f"VAULTKIT_{name}" for name in ("VAULT", "MACHINE", "CONTINUITY", "FALLBACK")),
    *(f"XDG_{name}_HOME" for name in ("CONFIG", "STATE", "CACHE")),
]


@dataclass(frozen=True)
class ClientSetup:
    """`changed` is absolute. `vault` is None when the hooks and server choose as commands do."""

    client: str
    changed: tuple[Path, ...]
    mcp: bool
    vault: Path | None
    removed: bool
    dry_run: bool
    warnings: tuple[str, ...]


def setup_client(
    client: str, vault: str | None = None, *, remove: bool = False, dry_run: bool = False
) -> ClientSetup:
    """`client` is "claude" or "codex". If one file is refused, none is written."""
    warnings: list[str] = []
    pinned = None if remove else _vault_to_pin(vault, warnings)
    with_mcp = not remove and has_mcp()
    if not remove and not with_mcp:
        warnings.append(f"The MCP server was left out. {INSTALL_MCP} Then run this again.")
    skill = _skill_folder(client) / "SKILL.md"
    edits = [
        _skill(skill, "" if remove else skill_text(client, pinned), warnings),
        *(_claude if client == "claude" else _codex)(pinned, remove, with_mcp),
    ]
    needed = [edit for edit in edits if edit.is_needed()]
    if not dry_run:
        for edit in needed:
            edit.apply()
        with suppress(OSError):
            if remove:
                skill.parent.rmdir()  # only if it is now empty
    changed = tuple(edit.path for edit in needed)
    said = tuple(dict.fromkeys(warnings))
    return ClientSetup(client, changed, with_mcp, pinned, remove, dry_run, said)


def _vault_to_pin(given: str | None, warnings: list[str]) -> Path | None:
    """One that an agent in another folder, with another environment, would not find."""
    if given is not None or os.environ.get("VAULTKIT_VAULT"):
        return find_vault(given)
    if load_machine().default_vault is None:
        try:
            return find_vault()
        except VaultkitError:
            warnings.append("This machine has no vault yet. Run `vaultkit init PATH`.")
    return None


def _skill_folder(client: str) -> Path:
    return (config_folder() if client == "claude" else expand("~/.agents")) / "skills" / "vaultkit"


def _skill(path: Path, wanted: str, warnings: list[str]) -> FileEdit:
    def edit(present: str) -> str:
        if present and not is_unedited(present):
            warnings.append(f"{path} holds your own text, so it stays. Delete it to start afresh.")
            return present
        return wanted

    return FileEdit(path, edit)


def _claude(vault: Path | None, remove: bool, with_mcp: bool) -> list[FileEdit]:
    holder = config_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    rules = entries.remove_ask_rules if remove else entries.add_ask_rules
    server = _server("mcpServers", vault, with_mcp, {"type": "stdio"})
    return [
        json_edit(config_folder() / "settings.json", _hooks(vault, remove), rules),
        json_edit(holder / ".claude.json", server),
    ]


def _codex(vault: Path | None, remove: bool, with_mcp: bool) -> list[FileEdit]:
    folder = typed_path(os.environ.get("CODEX_HOME") or "~/.codex").absolute()
    server = _server("mcp_servers", vault, with_mcp, {"env_vars": _CODEX_PASSES})
    return [
        json_edit(folder / "hooks.json", _hooks(vault, remove)),
        toml_edit(folder / "config.toml", ("mcp_servers", entries.SERVER), server),
    ]


def _hooks(vault: Path | None, remove: bool) -> Change:
    return entries.remove_hooks if remove else partial(entries.add_hooks, vault=vault)


def _server(key: str, vault: Path | None, is_wanted: bool, defaults: dict[str, object]) -> Change:
    if is_wanted:
        return partial(entries.add_server, key=key, vault=vault, defaults=defaults)
    return partial(entries.remove_server, key=key)
