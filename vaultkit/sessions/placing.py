"""Decides where in an index a new entry goes, and which headings and blank lines go with it."""

import datetime
import re
from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

from vaultkit.sessions.lists import ITEM, Group, ListEntry, Page, is_newest_first
from vaultkit.sessions.spelling import spelling_of

# A session with no date is placed as if it were the newest.
UNDATED = datetime.date.max
_HEADING = "## Sessions"
_SESSIONS_HEADING = re.compile(r"(?i)\bsessions\b|\bsession( (logs?|notes|history|index))?\W*$")


class Place(NamedTuple):
    """The line before which an entry is inserted, and the new lines on either side of it."""

    line: int
    above: tuple[str, ...] = ()
    below: tuple[str, ...] = ()

    def around(self, entry: str) -> list[str]:
        return [*self.above, entry, *self.below]


class Slot(NamedTuple):
    """Where an entry goes in a list, and the entry whose style it copies."""

    place: Place
    model: ListEntry
    is_newest_first: bool  # the order of the entries that go to the same place
    new_period: tuple[int, ...] = ()  # the day, month or year whose caption the place adds


class Slots:
    """Finds the slot for any day in one list of sessions, without walking the list each time."""

    def __init__(self, page: Page, groups: list[Group]) -> None:
        self._page, self._groups = page, groups
        firsts = [group.entries[0] for group in groups]
        self._periods = _Timeline(firsts, is_newest_first(page, groups, firsts))
        self._timelines = [_Timeline(group.entries, group.is_newest_first) for group in groups]
        self._gaps = [_gap_between(page, group.entries) for group in groups]
        self._latest = max(range(len(groups)), key=lambda number: groups[number].day or UNDATED)
        self._by_period: dict[tuple[int, ...], int] = {}
        for number, group in enumerate(groups):
            period = group.spelling.period(group.day) if group.spelling and group.day else ()
            self._by_period.setdefault(period, number)

    def of(self, day: datetime.date) -> Slot:
        number = self._group_for(day)
        if number is None:
            number, is_after = self._periods.neighbour(day)
            group = self._groups[number]
            assert group.spelling
            place = _in_new_period(self._page, group, day, is_after)
            period = group.spelling.period(day)
            return Slot(place, group.entries[0], self._periods.is_newest_first, period)
        group = self._groups[number]
        position, is_after = self._timelines[number].neighbour(day)
        model, gap = group.entries[position], self._gaps[number]
        place = Place(model.end, above=gap) if is_after else Place(model.start, below=gap)
        return Slot(place, model, group.is_newest_first)

    def _group_for(self, day: datetime.date) -> int | None:
        """Return the number of the group in which a day belongs, or None if it needs a new one."""
        if day == UNDATED:
            return self._latest
        periods = ((day.year, day.month, day.day)[:length] for length in range(4))
        return min((self._by_period[p] for p in periods if p in self._by_period), default=None)


class _Timeline:
    """The days of some entries, which need not be in perfect order."""

    def __init__(self, entries: list[ListEntry], is_newest_first: bool) -> None:
        self.is_newest_first = is_newest_first
        self._last = len(entries) - 1
        dated = sorted((entry.day, number) for number, entry in enumerate(entries) if entry.day)
        self._days = [day for day, _ in dated]
        # For each day, the entry of that day or earlier that is nearest to the list's new end.
        self._nearest = list(accumulate((n for _, n in dated), min if is_newest_first else max))

    def neighbour(self, day: datetime.date) -> tuple[int, bool]:
        """Return which entry a new one stands beside, and whether it comes after that one."""
        at_start, at_end = (0, False), (self._last, True)
        older = bisect_right(self._days, day)
        if older == len(self._days):
            return at_start if self.is_newest_first else at_end
        if not older:
            return at_end if self.is_newest_first else at_start
        return self._nearest[older - 1], not self.is_newest_first


def _gap_between(page: Page, entries: list[ListEntry]) -> tuple[str, ...]:
    """Return the blank line that parts these entries, if they have one."""
    if len(entries) > 1 and all(page.is_blank(entry.end) for entry in entries[:-1]):
        return (page.lines[entries[0].end],)
    return _gap_if(entries[0].shape == "heading")


def under_heading(page: Page) -> Place:
    """Return the end of the section about sessions, adding that section if there is none."""
    length = len(page.lines)
    named = (number for number in page.heading_on if _SESSIONS_HEADING.search(page.lines[number]))
    heading = min(named, key=lambda n: len(page.lines[n].lstrip("#")), default=None)
    if heading is None:
        needs_gap = length > 0 and not page.is_blank(length - 1)
        return Place(length, above=(*_gap_if(needs_gap), _HEADING, ""))
    later = (number for number in page.heading_on if number > heading)
    end = page.text_end(heading, min(later, default=length))
    above = _gap_if(not ITEM.match(page.lines[end - 1]))
    return Place(end, above, below=_gap_if(end < length and not page.is_blank(end)))


def at_the_top(page: Page) -> Place:
    """Return a new section above all text, where no unclosed fence or comment can hide it."""
    return Place(page.body_start, above=(_HEADING, ""), below=("",))


def _gap_if(is_needed: bool) -> tuple[str, ...]:
    return ("",) if is_needed else ()


def _in_new_period(page: Page, neighbour: Group, day: datetime.date, is_after: bool) -> Place:
    """Place the entry under a new caption, which is spelled like the neighbouring group's."""
    caption, first = neighbour.caption, neighbour.entries[0]
    assert caption is not None and neighbour.spelling and neighbour.day
    under_caption = _gap_if(page.is_blank(caption + 1))
    if first.shape == "row":
        under_caption += tuple(page.table_head(first.start))
    new_caption = neighbour.spelling.of(day)
    if "year" in neighbour.spelling.parts and new_caption in page.lines:
        number = page.lines.index(new_caption)
        if number in page.heading_on:  # The owner made this heading, and it lists nothing yet.
            end = page.section_end(number)
            return Place(end, above=under_caption if end == number + 1 else ("",))

    above = (new_caption, *under_caption)
    year_heading = _year_heading(page, caption, neighbour.day)
    if year_heading is not None and day.year != neighbour.day.year:
        new_year = page.lines[year_heading].replace(str(neighbour.day.year), str(day.year))
        if new_year in page.lines:
            number = page.lines.index(new_year)
            return Place(number + 1 if is_after else page.section_end(number), ("", *above))
        caption, above = year_heading, (new_year, "", *above)

    gap = _gap_if(not ITEM.match(page.lines[caption]))
    if not is_after:
        return Place(caption, above, below=gap)
    end = page.section_end(caption) if caption in page.heading_on else neighbour.entries[-1].end
    return Place(end, (*gap, *above))


def _year_heading(page: Page, caption: int, day: datetime.date) -> int | None:
    """Return the heading over a caption, if it names only the year."""
    above = page.headings_above(caption)
    spelling = spelling_of(page.lines[above[0]], day) if above else None
    return above[0] if spelling and list(spelling.parts) == ["year"] else None
