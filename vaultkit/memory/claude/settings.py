"""Claude Code's own folder and settings, as far as they say where memory is kept."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vaultkit.files import home_relative, read_note
from vaultkit.text import decode

_MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}
_OFF_SWITCH = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"


def config_folder() -> Path:
    """Return the folder that holds Claude Code's settings, transcripts and memory."""
    return expand(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def expand(portable: str) -> Path:
    """Return a portable path as it is on this machine. The working directory plays no part."""
    if portable == "~" or portable.startswith(("~/", "~\\")):
        portable = portable[2:].replace("\\", "/").lstrip("/")
    return Path(os.path.normpath(Path.home() / portable))


def chosen_memory_folder(project: Path) -> Path | None:
    """Return `autoMemoryDirectory`, from the highest scope that gives it a usable value."""
    for _, value in _values(project, "autoMemoryDirectory"):
        if not isinstance(value, str) or "\0" in value:
            continue
        if not value.startswith(("~/", "~\\")) and not Path(value).is_absolute():
            continue
        folder = expand(value)
        # The whole home folder, or one above it, is nobody's memory, and would be published.
        if not Path(os.path.realpath(Path.home())).is_relative_to(os.path.realpath(folder)):
            return folder
    return None


def memory_off_warning(project: Path) -> str | None:
    """Say why Claude Code loads no memory for a project, or return None if it does."""
    problem = "Claude Code will not load this fact, because its memory is turned off"
    if os.environ.get(_OFF_SWITCH, "").lower() in ("1", "true"):
        return f"{problem} by {_OFF_SWITCH}. Unset that variable."
    file, value = next(_values(project, "autoMemoryEnabled"), (project, True))
    if value is False:
        return f"{problem} in {home_relative(file)}. Set `autoMemoryEnabled` to true there."
    return None


def state_file() -> Path:
    """Return the file in which Claude Code keeps its projects and its MCP servers."""
    holder = config_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    return holder / ".claude.json"


def known_projects() -> dict[str, Any]:
    """Return the folders that Claude Code has been started in, with what it keeps about each."""
    projects = read_object(state_file()).get("projects")
    return projects if isinstance(projects, dict) else {}


def read_object(path: Path) -> dict[str, Any]:
    """Return a JSON file's object. Like Claude Code, take a missing or broken file as empty."""
    try:
        value = json.loads(decode(read_note(path))) if path.is_file() else {}
    except (OSError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _values(project: Path, key: str) -> Iterator[tuple[Path, object]]:
    """Yield each settings file that sets a key, with the value, from the highest scope down."""
    managed = Path(_MANAGED.get(sys.platform, "/etc/claude-code"), "managed-settings.json")
    scopes = (
        (managed, False),
        (project / ".claude/settings.local.json", True),
        (project / ".claude/settings.json", True),
        (config_folder() / "settings.json", False),
    )
    for file, needs_trust in scopes:
        settings = read_object(file)
        # A clone can hold either project file, and must not choose which folder gets published.
        if key in settings and (not needs_trust or _is_trusted(project)):
            yield file, settings[key]


def _is_trusted(project: Path) -> bool:
    return any(
        isinstance(state, dict)
        and state.get("hasTrustDialogAccepted")
        and project.is_relative_to(folder)
        for folder, state in known_projects().items()
    )
