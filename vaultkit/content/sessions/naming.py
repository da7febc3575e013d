"""Names a new session note as the vault's owner names them."""

import datetime
import posixpath
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import NamedTuple, get_args

from vaultkit.content.sessions.kinds import is_session_note
from vaultkit.content.sessions.periods import PeriodPattern, best_pattern, is_period_name
from vaultkit.core.base.config import Settings
from vaultkit.core.base.dates import Order, name_dates
from vaultkit.core.index.obsidian import daily_notes
from vaultkit.core.index.walk import list_files
from vaultkit.core.notes.names import slugify, stem_of

# Habits change, so only this many of the newest sessions are taken as examples.
_EXAMPLES = 10


class _DateStyle(NamedTuple):
    """The order of a date's numbers in a name, and what stands between them."""

    order: Order = "year-first"
    separator: str = "-"
    has_century: bool = True

    def write(self, day: datetime.date) -> str:
        year = day.year if self.has_century else day.year % 100
        numbers = {
            "year-first": (year, day.month, day.day),
            "day-first": (day.day, day.month, year),
            "month-first": (day.month, day.day, year),
        }
        return self.separator.join(f"{number:02}" for number in numbers[self.order])

    def fits(self, name: str, day: datetime.date) -> bool:
        """Tell whether a name writes its day in this style, with or without leading zeros."""
        before, found, _ = re.sub(r"(?<!\d)\d(?!\d)", r"0\g<0>", name).partition(self.write(day))
        return bool(found) and not before[-1:].isdigit()


# Those that `name_dates` can read back, the most usual first.
_STYLES = [
    *(
        _DateStyle(order, separator, has_century)
        for has_century in (True, False)
        for order in get_args(Order)
        for separator in "-_."
    ),
    _DateStyle(separator=""),
]


def new_session_path(root: Path, settings: Settings, day: datetime.date, title: str) -> str:
    """Return the path for a session, with the folders and date order of the recent ones."""
    dates = _dated_files(root, settings)
    newest_first = sorted(dates, key=lambda path: (dates[path], path), reverse=True)
    recent = list(islice((p for p in newest_first if is_session_note(settings, p)), _EXAMPLES))
    examples = [(_subfolder(settings, path), dates[path]) for path in recent]
    subfolder = _folder_pattern(root / settings.sessions, examples).of(day)
    date = _date_style([(stem_of(path), dates[path]) for path in recent]).write(day)
    return posixpath.join(settings.sessions, subfolder, f"{date}-{slugify(title, 'session')}.md")


def sessions_of_day(root: Path, settings: Settings, day: datetime.date) -> list[str]:
    """Return the sessions whose names give this day, in the order of their paths."""
    of_day = (path for path, date in _dated_files(root, settings).items() if date == day)
    return sorted(path for path in of_day if is_session_note(settings, path))


def _dated_files(root: Path, settings: Settings) -> dict[str, datetime.date]:
    paths = (f"{settings.sessions}/{name}" for name in list_files(root / settings.sessions))
    return name_dates(paths, daily_notes(root))


def _subfolder(settings: Settings, path: str) -> str:
    return posixpath.dirname(path.removeprefix(f"{settings.sessions}/"))


def _date_style(recent: list[tuple[str, datetime.date]]) -> _DateStyle:
    """Return the style that most of the recent names have, or else year-month-day."""
    fits = Counter(style for style in _STYLES for name, day in recent if style.fits(name, day))
    for style, count in fits.most_common(1):
        if count * 2 > len(recent):
            return style
    return _DateStyle()


def _folder_pattern(sessions: Path, examples: list[tuple[str, datetime.date]]) -> PeriodPattern:
    """Return the year and month folders of most examples. They are given newest first."""
    in_periods = [
        (folder, day) for folder, day in examples if all(map(is_period_name, folder.split("/")))
    ]
    pattern, fitting = best_pattern(in_periods)
    if fitting * 2 <= len(examples) or not (pattern.has("year") or pattern.has("month")):
        return PeriodPattern()
    # Some people write in the top folder, and file a month or a year away when it is over.
    newest_folder, newest_day = examples[0]
    if not newest_folder and not (sessions / pattern.of(newest_day)).is_dir():
        return PeriodPattern()
    return pattern
