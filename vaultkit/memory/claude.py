"""Claude Code's own folder and settings, as far as they say where memory is kept."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from vaultkit.files import read_note
from vaultkit.text import decode

_MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}


def config_folder() -> Path:
    return expand(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def expand(source: str) -> Path:
    """A portable path on this machine. It never depends on the working directory."""
    if source == "~" or source.startswith(("~/", "~\\")):
        source = source[2:].replace("\\", "/").lstrip("/")
    return Path(os.path.normpath(Path.home() / source))


def chosen_memory_folder(project: Path) -> Path | None:
    """`autoMemoryDirectory`, from the highest scope that sets it."""
    shared = project / ".claude" / "settings.json"
    scopes = (
        Path(_MANAGED.get(sys.platform, "/etc/claude-code")) / "managed-settings.json",
        project / ".claude" / "settings.local.json",
        shared,
        config_folder() / "settings.json",
    )
    for scope in scopes:
        value = read_object(scope).get("autoMemoryDirectory")
        if not isinstance(value, str) or "\0" in value:
            continue
        # A cloned repository must not choose which folder gets published.
        if scope is shared and not _is_trusted(project):
            continue
        if value.startswith(("~/", "~\\")) or Path(value).is_absolute():
            return expand(value)
    return None


def known_projects() -> dict[str, Any]:
    """The folders that Claude Code has been started in, with what it keeps about each."""
    holder = config_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    projects = read_object(holder / ".claude.json").get("projects")
    return projects if isinstance(projects, dict) else {}


def read_object(path: Path) -> dict[str, Any]:
    """A JSON file's object; empty when it is missing or broken, as Claude Code takes it."""
    try:
        value = json.loads(decode(read_note(path))) if path.is_file() else {}
    except (OSError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _is_trusted(project: Path) -> bool:
    return any(
        isinstance(state, dict)
        and state.get("hasTrustDialogAccepted")
        and project.is_relative_to(folder)
        for folder, state in known_projects().items()
    )
