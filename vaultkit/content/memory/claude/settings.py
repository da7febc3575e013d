"""Claude Code's own folder and settings, as far as they say where memory is kept."""

import json
import os
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from vaultkit.core.base.checkouts import stamp_of
from vaultkit.core.base.files import home_name, home_relative, read_note
from vaultkit.core.base.text import decode

_MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}
_LOCAL, _SHARED = ".claude/settings.local.json", ".claude/settings.json"
_OFF_SWITCH = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"


def config_folder() -> Path:
    """Return the folder that holds Claude Code's settings, transcripts and memory."""
    return expand(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def expand(portable: str) -> Path:
    """Return a portable path as it is on this machine. The working directory plays no part."""
    return _expanded(portable, home_name())


@lru_cache(4096)  # a sync asks about each project many times
def _expanded(portable: str, home: str) -> Path:
    if portable == "~" or portable.startswith(("~/", "~\\")):
        portable = portable[2:].replace("\\", "/").lstrip("/")
    return Path(os.path.normpath(Path(home, portable)))


def has_settings(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in (_LOCAL, _SHARED))


def chosen_memory_folder(root: Path, start: Path, profile: Path | None = None) -> Path | None:
    """Return `autoMemoryDirectory`, from the highest scope that gives it a usable value.

    `root` is the project's main checkout, and `start` is where the agent was started.
    """
    for _, value in _values(root, start, "autoMemoryDirectory", profile):
        if not isinstance(value, str) or "\0" in value:
            continue
        if not value.startswith(("~/", "~\\")) and not Path(value).is_absolute():
            continue
        folder = expand(value)
        # The whole home folder, or one above it, is nobody's memory, and would be published.
        if not Path(os.path.realpath(Path.home())).is_relative_to(os.path.realpath(folder)):
            return folder
    return None


def memory_off_warning(root: Path, start: Path) -> str | None:
    """Say why Claude Code loads no memory for a project, or return None if it does."""
    problem = "Claude Code will not load this fact, because its memory is turned off"
    if os.environ.get(_OFF_SWITCH, "").lower() in ("1", "true"):
        return f"{problem} by {_OFF_SWITCH}. Unset that variable."
    file, value = next(_values(root, start, "autoMemoryEnabled"), (root, True))
    if value is False:
        return f"{problem} in {home_relative(file)}. Set `autoMemoryEnabled` to true there."
    return None


def state_file() -> Path:
    """Return the file in which Claude Code keeps its projects and its MCP servers."""
    holder = config_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    return holder / ".claude.json"


def known_projects() -> dict[str, Any]:
    """Return the folders that Claude Code has been started in, with what it keeps about each."""
    projects = _settings(state_file()).get("projects")
    return projects if isinstance(projects, dict) else {}


def read_object(path: Path) -> dict[str, Any]:
    """Return a JSON file's object. Like Claude Code, take a missing or broken file as empty."""
    try:
        value = json.loads(decode(read_note(path))) if path.is_file() else {}
    except (OSError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _values(
    root: Path, start: Path, key: str, profile: Path | None = None
) -> Iterator[tuple[Path, object]]:
    """Yield each settings file that sets a key, with the value, from the highest scope down."""
    # Of the main checkout's settings, only the local ones hold in its subfolders and worktrees.
    scopes = {
        f"{_MANAGED.get(sys.platform, '/etc/claude-code')}/managed-settings.json": False,
        f"{root}/{_LOCAL}": True,
        f"{start}/{_LOCAL}": True,
        f"{start}/{_SHARED}": True,
        f"{profile or config_folder()}/settings.json": False,
    }
    for file, needs_trust in scopes.items():
        settings = _settings(file)
        # A clone can hold a project's files, and must not choose which folder gets published.
        if key in settings and (not needs_trust or _is_trusted(root, start)):
            yield Path(file), settings[key]


def _is_trusted(*folders: Path) -> bool:
    trusted = _trusted_folders(state_file(), stamp_of([state_file()]))
    return any(one in trusted for folder in folders for one in (folder, *folder.parents))


@lru_cache(maxsize=1)
def _trusted_folders(file: Path, stamp: int) -> set[Path]:
    return {
        Path(folder)
        for folder, state in known_projects().items()
        if isinstance(state, dict) and state.get("hasTrustDialogAccepted")
    }


def _settings(file: Path | str) -> dict[str, Any]:
    """Read a file once for as long as it is unchanged, since every project's look-up needs it."""
    return _parsed(file, stamp_of([file])) if os.path.lexists(file) else {}


@lru_cache(maxsize=64)
def _parsed(file: Path | str, stamp: int) -> dict[str, Any]:
    return read_object(Path(file))
