"""What Obsidian's own settings say about a vault's layout."""

import datetime
import posixpath
import re
from pathlib import Path
from typing import NamedTuple

from vaultkit.graph.obsidian import obsidian_config_folders, obsidian_setting
from vaultkit.notes.names import stem_of

_DIRECTIVES = {
    "YYYY": "%Y",
    "YY": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "DD": "%d",
    "Do": "%d",
    "D": "%d",
    "dddd": "%A",
    "ddd": "%a",
}


class DailyNotes(NamedTuple):
    """Where Obsidian puts daily notes, and how it names them. What is not set is empty."""

    folder: str
    name_format: str  # as `strptime` takes it

    def day_of(self, path: str) -> datetime.date | None:
        """Return the day of a daily note, or None for any other note."""
        if not self.name_format or not path.startswith(f"{self.folder}/"):
            return None
        name = re.sub(r"(?<=\d)(st|nd|rd|th)", "", stem_of(path))
        try:
            return datetime.datetime.strptime(name, self.name_format).date()
        except (ValueError, re.error):  # A format that repeats a field raises the second.
            return None


def is_opened_in_obsidian(root: Path) -> bool:
    return _config_folder(root).is_dir()


def daily_notes(root: Path) -> DailyNotes:
    """Return the settings of the Periodic Notes plugin, or else those of Daily notes."""
    config = _config_folder(root)
    periodic = obsidian_setting(config / "plugins/periodic-notes/data.json", "daily")

    def setting(key: str) -> str:
        value = obsidian_setting(config / "daily-notes.json", key)
        if isinstance(periodic, dict) and periodic.get("enabled") and periodic.get("folder"):
            value = periodic.get(key)
        return value if isinstance(value, str) else ""

    folder = re.sub(r"\{\{.*", "", setting("folder")).strip("/ ")  # Daily/{{date:YYYY}}
    return DailyNotes(folder, _strptime_format(posixpath.basename(setting("format"))))


def _strptime_format(moment_format: str) -> str:
    """Translate a Moment.js format. The result is empty if it does not give a whole date."""
    pieces = re.findall(r"\[[^]]*\]|Do|Y+|M+|D+|d+|.", moment_format)
    if not {"Y", "M", "D"} <= {piece[0] for piece in pieces}:
        return ""
    return "".join(_DIRECTIVES.get(piece, piece.strip("[]").replace("%", "%%")) for piece in pieces)


def home_page(root: Path) -> str:
    """Return the link target that the Homepage plugin opens, or "" if there is none."""
    pages = obsidian_setting(_config_folder(root) / "plugins/homepage/data.json", "homepages")
    page = pages.get("Main Homepage") if isinstance(pages, dict) else None
    if isinstance(page, dict) and page.get("kind") == "File":
        return str(page.get("value", ""))
    return ""


def _config_folder(root: Path) -> Path:
    return root / obsidian_config_folders(root)[0]
