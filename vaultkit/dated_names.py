"""The dates in file names, including those such as `03-04-2026` that only their folder explains."""

import datetime
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from vaultkit.notes.names import date_in, stem_of

Order = Literal["year-first", "day-first", "month-first"]
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)([-_.])(\d\d?)\2((?:19|20)\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"(?<!\d)(?:19|20)\d\d([-_.]?)\d\d\1\d\d(?!\d)")
# Two-digit years are read only from 20 to 39, since outlines and versions are numbered alike.
_SHORT = re.compile(r"(\d\d)([-_.])(\d\d)\2(\d\d)(?!\d)")
_THREE_NUMBERS = re.compile(r"[-_.]\d\d?[-_.]\d\d")  # what both have, and quicker to look for
_SHORT_YEARS = range(20, 40)
_ENOUGH_SHORT_NAMES = 3


class DateStyle(NamedTuple):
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


class NameDate(NamedTuple):
    """The date in a file's name, and how it is written there."""

    day: datetime.date
    style: DateStyle


def name_dates(paths: Iterable[str]) -> dict[str, NameDate]:
    """Return the date of each path whose file name gives one."""
    paths = list(paths)
    found = dates_by_neighbours(paths)
    for path in paths:
        if path in found:
            continue
        match = _YEAR_FIRST.search(stem_of(path))
        if match and (day := date_in(match[0])):
            found[path] = NameDate(day, DateStyle("year-first", match[1]))
    return found


def dates_by_neighbours(paths: Iterable[str]) -> dict[str, NameDate]:
    """Return the dates of the names that end their date with the year, or shorten the year.

    A name such as `25-04-2026` can be read in one order only, and so settles the order of
    `03-04-2026` in the same folder tree. A name that nothing settles is left out.
    """
    names = {path: stem_of(path) for path in filter(_THREE_NUMBERS.search, paths)}
    readings = {path: found for path, name in names.items() if (found := _readings(name))}
    readings |= _short_readings(names)
    orders: dict[str, set[Order]] = defaultdict(set)
    for path, possible in readings.items():
        if len(possible) == 1:
            for folder in _folders_over(path):
                orders[folder].update(possible)
    dates = {}
    for path, possible in readings.items():
        nearest = next((orders[folder] for folder in _folders_over(path) if orders[folder]), set())
        if date := _settled(possible, nearest):
            dates[path] = date
    return dates


def _short_readings(names: dict[str, str]) -> dict[str, dict[Order, NameDate]]:
    """Return what each name that starts like `26.04.25` can mean, if its neighbours tell."""
    matches = {
        path: match
        for path, name in names.items()
        if (match := _SHORT.match(name)) and not (_YEAR_FIRST.search(name) or _readings(name))
    }
    in_tree = defaultdict(list)
    for path, match in matches.items():
        for folder in _folders_over(path):
            in_tree[folder].append(match)
    year_groups = {folder: _year_group(found) for folder, found in in_tree.items()}
    readings: dict[str, dict[Order, NameDate]] = {}
    for path, match in matches.items():
        first, separator, middle, last = match.groups()
        possible: dict[Order, NameDate] = {}
        group = next(filter(None, map(year_groups.get, _folders_over(path))), None)
        if group == 1 and (day := date_in(f"20{first}-{middle}-{last}")):
            possible["year-first"] = NameDate(day, DateStyle("year-first", separator))
        elif group == 4:
            possible = _readings(separator.join((first, middle, f"20{last}")))
        for order, (day, style) in possible.items():
            short = NameDate(day, style._replace(has_century=False))
            readings.setdefault(path, {})[order] = short
    return readings


def _year_group(matches: list[re.Match[str]]) -> int | None:
    """Tell which group of `_SHORT` is the year: the end that changes less from name to name."""
    if len({match[0] for match in matches}) < _ENOUGH_SHORT_NAMES:
        return None
    firsts, lasts = ({int(match[group]) for match in matches} for group in (1, 4))
    if len(firsts) == len(lasts):
        return None
    group, years = (1, firsts) if len(firsts) < len(lasts) else (4, lasts)
    return group if years.issubset(_SHORT_YEARS) else None


def _readings(name: str) -> dict[Order, NameDate]:
    """Return each real date that a name with a trailing year can mean."""
    match = _YEAR_LAST.search(name)
    if not match:
        return {}
    year_first = _YEAR_FIRST.search(name)
    if year_first and year_first.start() < match.start():
        return {}
    first, separator, second, year = match.groups()
    months_and_days: dict[Order, tuple[str, str]] = {
        "day-first": (second, first),
        "month-first": (first, second),
    }
    readings = {}
    for order, (month, day) in months_and_days.items():
        if date := date_in(f"{year}-{month:0>2}-{day:0>2}"):
            readings[order] = NameDate(date, DateStyle(order, separator))
    return readings


def _settled(possible: dict[Order, NameDate], folder_orders: set[Order]) -> NameDate | None:
    if len(possible) == 1:
        return next(iter(possible.values()))
    folder_orders = folder_orders & possible.keys()
    if len(folder_orders) == 1:
        return possible[next(iter(folder_orders))]
    day_first = possible["day-first"]
    # The countries that write dates with dots put the day first.
    is_dotted = day_first.style.separator == "." and not folder_orders
    if is_dotted or day_first.day == possible["month-first"].day:
        return day_first
    return None


def _folders_over(path: str) -> Iterator[str]:
    """Yield a file's folder and its parents. The vault's top is too wide to count as a parent."""
    folder = posixpath.dirname(path)
    yield folder
    while folder := posixpath.dirname(folder):
        yield folder
