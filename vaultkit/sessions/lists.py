"""Finds the list of session links in a hand-written index."""

import datetime
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from vaultkit.notes.links import Link
from vaultkit.notes.names import date_in, stem_of
from vaultkit.sessions.page import HEADING, ITEM, Page, indent_of
from vaultkit.sessions.spelling import Spelling, spelling_of

Shape = Literal["item", "row", "heading", "line"]
_NEWEST_FIRST = re.compile(r"(newest|latest|recent) (first|on top|at the top)", re.IGNORECASE)
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_]+\1:?\s*")


@dataclass(frozen=True)
class ListEntry:
    """One link in a list, from its first line to the line after its last."""

    start: int
    end: int
    shape: Shape
    link: Link
    day: datetime.date | None
    is_relative: bool = False  # the link gives the whole way from the list's folder to its note


@dataclass
class Group:
    """Entries that stand together, under the line that introduces them."""

    entries: list[ListEntry]
    caption: int | None
    spelling: Spelling | None = None  # set when the caption names the entries' month, day or year
    is_newest_first: bool = False

    @property
    def day(self) -> datetime.date | None:
        return next((entry.day for entry in self.entries if entry.day), None)


def session_list(page: Page, entries: list[ListEntry]) -> list[Group]:
    """Return the list with the most dated sessions. Month headings split it into groups."""
    groups = _grouped(page, entries)
    captions = " ".join(page.lines[group.caption] for group in groups if group.caption is not None)
    lists: dict[object, list[Group]] = defaultdict(list)
    for group in groups:
        if group.caption is not None:
            group.spelling = _period_spelling(page.lines[group.caption], group, captions)
        lists[_list_key(page, group)].append(group)

    def weight(found: list[Group]) -> tuple[int, int, bool, datetime.date]:
        caption = found[0].caption
        is_named = caption is not None and "session" in page.lines[caption].lower()
        # Links to undated notes in the sessions folder are often a list of topics.
        dated = sum(1 for entry in entries_in(found) if entry.day)
        return dated, len(entries_in(found)), is_named, newest_day(found)

    best = max(lists.values(), key=weight, default=[])
    usual_order = bool(best) and is_newest_first(page, best, entries_in(best))
    for group in best:
        balance = _falling_less_rising(group.entries)
        group.is_newest_first = balance > 0 if balance else usual_order
    return best


def entries_in(groups: list[Group]) -> list[ListEntry]:
    return [entry for group in groups for entry in group.entries]


def newest_day(groups: list[Group]) -> datetime.date:
    days = (entry.day for entry in entries_in(groups) if entry.day)
    return max(days, default=datetime.date.min)


def entries_of(page: Page, links: list[Link]) -> list[ListEntry]:
    """Return the entries that hold these links. A link in a sentence makes no entry."""
    entries: dict[int, ListEntry] = {}
    for link in links:
        number = link.line - 1
        if link.kind == "property" or number in entries:
            continue
        if entry := _entry(page, number, link):
            entries[number] = entry
    return list(entries.values())


def is_newest_first(page: Page, groups: list[Group], entries: list[ListEntry]) -> bool:
    """Tell the order from these entries, or else the whole list, or else the words above it."""
    for some in (entries, entries_in(groups)):
        if balance := _falling_less_rising(some):
            return balance > 0
    first = groups[0].entries[0].start
    return bool(_NEWEST_FIRST.search(" ".join(page.lines[max(first - 6, 0) : first])))


def _falling_less_rising(entries: list[ListEntry]) -> int:
    days = [entry.day for entry in entries if entry.day]
    falling = sum(above > below for above, below in pairwise(days))
    return falling - sum(above < below for above, below in pairwise(days))


def _entry(page: Page, number: int, link: Link) -> ListEntry | None:
    line = page.lines[number]
    if link.text not in line:
        return None
    day = date_in(stem_of(link.target)) or date_in(line)
    lead, _, tail = line.partition(link.text)
    if number in page.headings:
        return ListEntry(number, page.section_end(number), "heading", link, day)
    if ITEM.match(line):
        return ListEntry(number, page.item_end(number), "item", link, day)
    if "|" in lead + tail and page.is_in_table(number):
        return ListEntry(number, number + 1, "row", link, day)
    starts_block = number == 0 or page.is_blank(number - 1) or number - 1 in page.headings
    follows_link = number > 0 and page.lines[number - 1].lstrip(" >!").startswith("[")
    is_alone = not re.search(r"[^\W\d]", lead) and re.match(r"[*_]*\s*($|[-–—:(<\\])", tail)
    if is_alone and (starts_block or follows_link) and not line.startswith("  "):
        return ListEntry(number, number + 1, "line", link, day)
    return None


def _grouped(page: Page, entries: list[ListEntry]) -> list[Group]:
    groups: list[Group] = []
    latest_of_kind: dict[tuple[Shape, int], Group] = {}
    for entry in entries:
        depth = page.headings.get(entry.start, indent_of(page.lines[entry.start]))
        group = latest_of_kind.get((entry.shape, depth))
        if group and _continues(page, group, entry):
            group.entries.append(entry)
        else:
            groups.append(Group([entry], _caption(page, entry, group)))
            latest_of_kind[entry.shape, depth] = groups[-1]
    return groups


def _continues(page: Page, group: Group, entry: ListEntry) -> bool:
    between = range(group.entries[-1].end, entry.start)
    return all(_can_stand_between(page, number, entry) for number in between)


def _can_stand_between(page: Page, number: int, entry: ListEntry) -> bool:
    """Tell whether a line can stand between this entry and the one before it in one list."""
    line = page.lines[number]
    if entry.shape == "row":
        return "|" in line
    if entry.shape == "item" and not page.is_blank(number):
        depth = indent_of(line) - indent_of(page.lines[entry.start])
        return depth > 0 or (depth == 0 and bool(ITEM.match(line)))
    return page.is_blank(number) or line.strip() in ("---", "***")


def _caption(page: Page, entry: ListEntry, earlier: Group | None) -> int | None:
    """Find the parent bullet, bold line or heading above an entry.

    The search stops at `earlier`, the last group of the same kind, whose caption is then shared.
    """
    depth = indent_of(page.lines[entry.start])
    top = earlier.entries[0].start if earlier else page.body_start
    for number in range(entry.start - 1, top - 1, -1):
        line = page.lines[number]
        if number in page.headings:
            if page.level(number) < page.level(entry.start):
                return number
        elif (ITEM.match(line) and indent_of(line) < depth) or _BOLD_LINE.fullmatch(line):
            return number
    return earlier.caption if earlier else None


def _period_spelling(caption: str, group: Group, all_captions: str) -> Spelling | None:
    """Return how the caption names its entries' day, month or year, if it does."""
    if not group.day or "[" in caption:
        return None
    spelling = spelling_of(caption, group.day, all_captions)
    if not spelling:
        return None
    days = [entry.day for entry in group.entries if entry.day]
    fitting = sum(spelling.period(day) == spelling.period(group.day) for day in days)
    if fitting * 2 <= len(days):
        return None
    # Words beside the date belong to the pattern only if other captions have them too.
    lead, tail = caption[: spelling.start], caption[spelling.end :]
    if _has_own_words(lead, all_captions):  # Index (updated 2026-03-02)
        return None
    if _has_own_words(tail, all_captions) or re.search(r"\d", tail):  # May (2 notes)
        closing = "" if HEADING.match(lead) or ITEM.match(lead) else lead
        return replace(spelling, text=caption[: spelling.end] + closing)
    return spelling


def _has_own_words(text: str, all_captions: str) -> bool:
    words = re.sub(r"(?i)\bsessions?\b|[年月日년월일]|[\W_]", "", text)
    return bool(words) and all_captions.count(text) < 2


def _list_key(page: Page, group: Group) -> object:
    """Return a value that is equal for the groups of one list.

    The groups of several months form one list when they stand under one heading that is no year.
    """
    if group.spelling is None or group.caption is None:
        return id(group)
    above = page.headings_over(group.caption)
    parent = next((n for n in above if not re.search(r"\d{4}", page.lines[n])), None)
    return parent, page.level(group.caption), group.entries[0].shape
