"""Reads Obsidian's own settings for a vault."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from vaultkit.core.base.dates import DailyNotes
from vaultkit.core.base.files import read_note
from vaultkit.core.base.text import decode

USUAL_CONFIG = ".obsidian"


def obsidian_config_folders(root: Path) -> list[str]:
    """Return the names of the folders that may hold Obsidian's settings. There is at least one.

    Obsidian can be told to use another dot folder, and records that choice outside the vault.
    """
    with suppress(OSError):
        if not (root / USUAL_CONFIG).is_dir():
            return sorted(file.parent.name for file in root.glob(".*/app.json")) or [USUAL_CONFIG]
    return [USUAL_CONFIG]


def obsidian_setting(file: Path, key: str) -> Any:
    """Return one value from a JSON file of settings, or None if it cannot be had."""
    try:
        return json.loads(decode(read_note(file))).get(key)
    except (OSError, ValueError, AttributeError, RecursionError):
        return None


def daily_notes(root: Path) -> DailyNotes:
    """Return the settings of the Periodic Notes plugin, or else those of Daily notes."""
    config = root / obsidian_config_folders(root)[0]
    periodic = obsidian_setting(config / "plugins/periodic-notes/data.json", "daily")

    def setting(key: str) -> str:
        if isinstance(periodic, dict) and periodic.get("enabled") and periodic.get("folder"):
            value = periodic.get(key)
        else:
            value = obsidian_setting(config / "daily-notes.json", key)
        return value if isinstance(value, str) else ""

    folder = re.sub(r"\{\{.*", "", setting("folder")).strip("/ ")  # Daily/{{date:YYYY}}
    return DailyNotes(folder, setting("format"))
