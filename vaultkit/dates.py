"""Dates as people write them in names and notes, and ages."""

import datetime
import re
from collections.abc import Iterator

from vaultkit.notes.months import MONTH, YEAR, month_number
from vaultkit.notes.names import date_in
from vaultkit.text import plural

_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_GAP = r"[-_.,/ ]{1,3}"
_SPELLINGS = (
    rf"{YEAR}[-_./年](?P<month>\d\d?)[-_./月](?P<day>\d\d?)",
    rf"{_DAY}{_GAP}(?:of )?{MONTH}{_GAP}{YEAR}",
    rf"{MONTH}{_GAP}{_DAY}{_GAP}{YEAR}",
    rf"{YEAR}{_GAP}{MONTH}{_GAP}{_DAY}",
)
_YEAR_LAST = rf"(?<!\d)(\d\d?)[-_./](\d\d?)[-_./]{YEAR}(?!\d)"


def written_date(text: str) -> datetime.date | None:
    """Read the date in a name or a line. `03/04/2026` could be either of two, so it is None."""
    return date_in(text) or next(_other_spellings(text.lower()), None)


def day_of(nanoseconds: int) -> datetime.date:
    return datetime.date.fromtimestamp(max(nanoseconds, 0) / 1e9)


def with_age(day: datetime.date) -> str:
    days = (datetime.date.today() - day).days
    if days < -1:
        return f"{day}, dated in the future"
    return f"{day}, {plural(days, 'day')} old" if days > 0 else f"{day}, today"


def _other_spellings(text: str) -> Iterator[datetime.date]:
    for spelling in _SPELLINGS:
        for match in re.finditer(rf"(?<![^\W_]){spelling}(?!\d)", text):
            yield from _real(int(match["year"]), month_number(match["month"]), int(match["day"]))
    for match in re.finditer(_YEAR_LAST, text):
        first, second, year = map(int, match.groups())
        readings = {*_real(year, first, second), *_real(year, second, first)}
        if len(readings) == 1:
            yield from readings


def _real(year: int, month: int, day: int) -> list[datetime.date]:
    try:
        return [datetime.date(year, month, day)]
    except ValueError:
        return []
