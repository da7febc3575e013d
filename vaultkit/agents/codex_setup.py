"""What set-up changes in Codex's files: hooks, the server, and a block in `AGENTS.md`."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from vaultkit.agents.codex_trust import moved_hooks, with_trust_moved
from vaultkit.agents.entries import HookOptions, add_server, remove_server, set_hooks
from vaultkit.agents.settings import FileEdit, Wanted, json_edit, section
from vaultkit.agents.tomltext import with_table_changed
from vaultkit.files import home_relative
from vaultkit.machine import codex_folder
from vaultkit.text import newline_of
from vaultkit.wiring.installed import SERVER
from vaultkit.wiring.places import client_files
from vaultkit.wiring.skill import SEAL_START, is_unedited, sealed

_HOOKS = {
    # Codex's own limit on a hook's text counts bytes, and would cut a brief that is not in Latin.
    "session-start": HookOptions({"timeout": 20, "additionalContextLimit": 10_000}),
    # Codex warns of a longer timeout at this event.
    "session-end": HookOptions({"timeout": 3}),
    # Codex reads files through its shell.
    "memory-read": HookOptions({"timeout": 5}, matcher="Bash"),
    "subagent-start": HookOptions({"timeout": 10}),
    "prompt": HookOptions({"timeout": 5}),
}

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
# Codex hides from a server every variable that its settings do not name.
PASSED_VARIABLES = [
    # Where the vault, this machine's settings and agent memory are.
    *(f"VAULTKIT_{name}" for name in ("VAULT", "MACHINE", "CONTINUITY", "FALLBACK")),
    *("VAULTKIT_GIT_TIMEOUT", "VAULTKIT_DRIVE_SECONDS", "TZ"),
    *("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "CODEX_HOME"),
    *("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_PROJECT_DIR_NAME", "CLAUDE_CODE_DISABLE_AUTO_MEMORY"),
    # Where the model for search by meaning is.
    *("VAULTKIT_MODEL", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_ENDPOINT"),
    # How git reaches the remote.
    *("SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSH_VARIANT", "GIT_PROXY_COMMAND"),
    *_PROXIES,
    *(name.lower() for name in _PROXIES),
    *("GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_SSL_CERT", "GIT_SSL_KEY"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE"),
    # What credential helpers and commit signing need.
    *("GIT_ASKPASS", "SSH_ASKPASS", "GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN"),
    *("GH_CONFIG_DIR", "GITLAB_TOKEN", "GCM_CREDENTIAL_STORE", "GNUPGHOME", "GPG_TTY"),
    *("DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "DISPLAY", "WAYLAND_DISPLAY"),
    # Who commits, and git's settings.
    *("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", "EMAIL"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH"),
    "GIT_CONFIG_COUNT",
    *(f"GIT_CONFIG_{part}_{number}" for number in range(10) for part in ("KEY", "VALUE")),
]

_BLOCK_START = "<!-- vaultkit: begin -->"
_BLOCK = re.compile(rf"{_BLOCK_START}.*?{SEAL_START}\w+ -->", re.DOTALL)
_INSTRUCTIONS = """
"Second brain", "Obsidian" and "SoT" all mean the user's vault. To update it, to remember or look
something up, or to hand off unfinished work, follow the vaultkit skill:
{skill}
Write through the vaultkit MCP tools, because the shell's sandbox cannot write to the vault.
"""


def codex_edits(wanted: Wanted, warnings: list[str]) -> list[FileEdit]:
    files = client_files("codex")
    hooks = partial(set_hooks, wanted={n: _HOOKS[n] for n in wanted.hooks}, vault=wanted.vault)
    moves = moved_hooks(files.hooks, hooks)

    def change_server(settings: Any) -> None:
        if wanted.server:
            add_server(settings, files.servers_key, wanted.vault, {"env_vars": PASSED_VARIABLES[:]})
            passed = section(settings[files.servers_key][SERVER], "env_vars", list)
            passed.extend([name for name in PASSED_VARIABLES if name not in passed])
        else:
            remove_server(settings, files.servers_key)

    def edit_config(text: str) -> str:
        text = with_table_changed(text, (files.servers_key, SERVER), change_server)
        return with_trust_moved(text, files.hooks, moves, warnings)

    return [
        json_edit(files.hooks, hooks),
        FileEdit(files.servers, edit_config),
        *_instruction_edits(files.skill, wanted.remove, warnings),
    ]


def _instruction_edits(skill: Path, remove: bool, warnings: list[str]) -> list[FileEdit]:
    """Put the block in the one instruction file that Codex reads, and in no other."""
    usual, override = codex_folder() / "AGENTS.md", codex_folder() / "AGENTS.override.md"
    loaded = override if override.is_file() and override.stat().st_size else usual
    block = sealed(_BLOCK_START + _INSTRUCTIONS.format(skill=home_relative(skill))).rstrip()

    def edit(path: Path, text: str) -> str:
        present = _BLOCK.search(text)
        if _BLOCK_START in text and not (present and is_unedited(f"{present[0]}\n")):
            warnings.append(
                f"You have edited vaultkit's block in {path}, so it stays. "
                "Delete the block to start afresh."
            )
            return text
        newline = newline_of(text)
        if remove or path != loaded:
            return _without_block(text, present, newline) if present else text
        return _with_block(text, present, block.replace("\n", newline), newline)

    return [FileEdit(path, partial(edit, path)) for path in (usual, override)]


def _with_block(text: str, present: re.Match[str] | None, block: str, newline: str) -> str:
    if present:
        return text[: present.start()] + block + text[present.end() :]
    if not text:
        return block + newline
    if text.endswith(newline):
        return text + newline + block + newline
    return text + newline + newline + block


def _without_block(text: str, present: re.Match[str], newline: str) -> str:
    """Undo `_with_block`, line ends included."""
    before, after = text[: present.start()], text[present.end() :]
    if before.endswith(newline * 2):
        before = before.removesuffix(newline)
    if not after:
        return before.removesuffix(newline)
    return before + after.removeprefix(newline)
