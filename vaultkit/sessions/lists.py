"""Finds the list of session links in a hand-written index."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

from vaultkit.notes.blocks import prose_of
from vaultkit.notes.links import Link, note_parts
from vaultkit.notes.names import date_in, stem_of
from vaultkit.sessions.dates import Spelling, spelling_of

Shape = Literal["item", "row", "heading", "line"]
QUOTE = r"[ \t]*(?:>[ \t]?)*"
ITEM = re.compile(rf"({QUOTE}[ \t]*)([-*+]|\d{{1,9}}[.)])([ \t]+)(\[.\][ \t]+)?")
HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+")
TABLE_RULE = re.compile(rf"{QUOTE}\|?[ \t]*:?-+:?[ \t]*(\|[ \t:|-]*)$")
_NEWEST_FIRST = re.compile(r"(newest|latest|recent) (first|on top|at the top)", re.IGNORECASE)


@dataclass(frozen=True)
class Item:
    """One entry: its first line, and the line after its last. Lines count from 0."""

    start: int
    end: int
    shape: Shape
    link: Link
    day: datetime.date | None


@dataclass
class Run:
    """Entries that stand together, under the line that introduces them."""

    items: list[Item]
    caption: int | None
    spelling: Spelling | None = None  # set when the caption names the entries' month, day or year

    @property
    def day(self) -> datetime.date | None:
        return next((item.day for item in self.items if item.day), None)


@dataclass
class Page:
    lines: list[str]  # without their ends
    headings: dict[int, int] = field(default_factory=dict)  # line -> level
    first: int = 0  # the line after the frontmatter

    @classmethod
    def of(cls, text: str, lines: list[str]) -> "Page":
        _, body, before = note_parts(text)
        visible = enumerate(prose_of(body).split("\n")[1:], before)
        found = ((number, HEADING.match(line)) for number, line in visible)
        return cls(lines, {number: len(match[1]) for number, match in found if match}, before)

    def is_blank(self, number: int) -> bool:
        return not self.lines[number].strip(" \t>")

    def headings_over(self, number: int) -> Iterator[int]:
        """The headings whose sections hold a line, the nearest first."""
        while (number := self._parents[number]) >= 0:
            yield number

    @cached_property
    def _parents(self) -> list[int]:
        parents, open_headings = [], [-1]
        for number in range(len(self.lines)):
            while self.headings.get(open_headings[-1], 0) >= self.headings.get(number, 7):
                open_headings.pop()
            parents.append(open_headings[-1])
            open_headings += [number] * (number in self.headings)
        return parents

    def section_end(self, heading: int) -> int:
        """The line after the last text under a heading, its sub-headings included."""
        later = range(heading + 1, len(self.lines))
        level = self.headings[heading]
        end = next((n for n in later if self.headings.get(n, 7) <= level), len(self.lines))
        while end - 1 > heading and self.lines[end - 1].strip() in ("", "---", "***"):
            end -= 1
        return end


def session_list(page: Page, session_links: list[Link]) -> list[Run]:
    """The list with the most sessions. One that is split by month headings is several runs."""
    runs = _runs(page, items_of(page, session_links))
    captions = " ".join(page.lines[run.caption] for run in runs if run.caption is not None)
    lists: dict[object, list[Run]] = defaultdict(list)
    for run in runs:
        if run.caption is not None and run.day:
            run.spelling = _period(page.lines[run.caption], run, captions)
        lists[_family(page, run)].append(run)

    def weight(found: list[Run]) -> tuple[int, bool, datetime.date]:
        caption = found[0].caption
        is_named = caption is not None and "session" in page.lines[caption].lower()
        return sum(len(run.items) for run in found), is_named, newest_day(found)

    return max(lists.values(), key=weight, default=[])


def newest_day(runs: list[Run]) -> datetime.date:
    return max((i.day for run in runs for i in run.items if i.day), default=datetime.date.min)


def items_of(page: Page, links: list[Link]) -> list[Item]:
    """The entries that hold these links. A mention in prose is none."""
    items: dict[int, Item] = {}
    for link in links:
        number = link.line - 1
        is_first = link.kind != "property" and number not in items
        if is_first and (item := _item(page, number, link)):
            items[number] = item
    return list(items.values())


def is_newest_first(page: Page, runs: list[Run], items: list[Item]) -> bool:
    for some in (items, [item for run in runs for item in run.items]):
        days = [item.day for item in some if item.day]
        if balance := sum((a > b) - (a < b) for a, b in pairwise(days)):
            return balance > 0
    first = runs[0].items[0].start
    return bool(_NEWEST_FIRST.search(" ".join(page.lines[max(first - 6, 0) : first])))


def indent_of(line: str) -> int:
    lead = line[: len(line) - len(line.lstrip(" \t>"))]
    return len(lead.expandtabs(4))


def _item(page: Page, number: int, link: Link) -> Item | None:
    line = page.lines[number]
    if link.text not in line:
        return None
    day = date_in(stem_of(link.target)) or date_in(line)
    lead, _, tail = line.partition(link.text)
    if number in page.headings:
        return Item(number, page.section_end(number), "heading", link, day)
    if ITEM.match(line):
        return Item(number, _item_end(page, number), "item", link, day)
    if "|" in lead + tail and _is_in_table(page, number):
        return Item(number, number + 1, "row", link, day)
    starts_block = number == 0 or page.is_blank(number - 1) or number - 1 in page.headings
    follows_link = number > 0 and page.lines[number - 1].lstrip(" >!").startswith("[")
    is_alone = not re.search(r"[^\W\d]", lead) and re.match(r"[*_]*\s*($|[-–—:(<\\])", tail)
    if is_alone and (starts_block or follows_link) and not line.startswith("  "):
        return Item(number, number + 1, "line", link, day)
    return None  # a mention in prose


def _item_end(page: Page, number: int) -> int:
    end, depth = number + 1, indent_of(page.lines[number])
    for later in range(number + 1, len(page.lines)):
        line = page.lines[later]
        if page.is_blank(later):
            continue
        # Text straight after an item continues it, even without an indent.
        is_lazy = later == end and not ITEM.match(line) and not re.match(r"\s*[-#*_|<`~>%]", line)
        if indent_of(line) <= depth and not is_lazy:
            break
        end = later + 1
    return end


def _is_in_table(page: Page, number: int) -> bool:
    if page.lines[number].lstrip(" >").startswith("|"):
        return True
    while number > 0 and not page.is_blank(number):
        number -= 1
        if TABLE_RULE.match(page.lines[number]):
            return True
    return False


def _runs(page: Page, items: list[Item]) -> list[Run]:
    runs: list[Run] = []
    latest: dict[tuple[Shape, int], Run] = {}
    for item in items:
        kind = (item.shape, page.headings.get(item.start, indent_of(page.lines[item.start])))
        run = latest.get(kind)
        if run and all(_may_part(page, n, item) for n in range(run.items[-1].end, item.start)):
            run.items.append(item)
        else:
            latest[kind] = Run([item], _caption(page, item, run))
            runs.append(latest[kind])
    return runs


def _may_part(page: Page, number: int, item: Item) -> bool:
    """Whether a line can stand between two entries of one list."""
    line, own = page.lines[number], page.lines[item.start]
    if item.shape == "row":
        return "|" in line
    if item.shape == "item" and not page.is_blank(number):
        depth = indent_of(line) - indent_of(own)
        return depth > 0 or (depth == 0 and bool(ITEM.match(line)))
    return page.is_blank(number) or line.strip() in ("---", "***")


def _caption(page: Page, item: Item, earlier: Run | None) -> int | None:
    """The parent bullet, bold line or heading above an entry. `earlier` is the last such run."""
    own, top = page.lines[item.start], earlier.items[0].start if earlier else page.first
    for number in range(item.start - 1, top - 1, -1):
        line = page.lines[number]
        if number in page.headings:
            if page.headings[number] < page.headings.get(item.start, 7):
                return number
        elif (ITEM.match(line) and indent_of(line) < indent_of(own)) or re.fullmatch(
            r"(\*\*|__)[^*_]+\1:?\s*", line
        ):
            return number
    return earlier.caption if earlier else None


def _period(caption: str, run: Run, context: str) -> Spelling | None:
    spelling = run.day and "[" not in caption and spelling_of(caption, run.day, context)
    if not spelling or not run.day:
        return None
    days = [item.day for item in run.items if item.day]
    fitting = sum(spelling.key(day) == spelling.key(run.day) for day in days)
    if fitting * 2 <= len(days):
        return None
    # Words beside the date belong to the pattern only if other headings have them too.
    lead, tail = caption[: spelling.start], caption[spelling.end :]
    if _is_own_text(lead, context):
        return None  # Index (updated 2026-03-02)
    if _is_own_text(tail, context) or re.search(r"\d", tail):  # 2026-03-02 Outage; May (2 notes)
        closing = "" if HEADING.match(lead) or ITEM.match(lead) else lead
        return replace(spelling, text=caption[: spelling.end] + closing)
    return spelling


def _is_own_text(text: str, captions: str) -> bool:
    words = re.sub(r"(?i)\bsessions?\b|[年月日년월일]|[\W_]", "", text)
    return bool(words) and captions.count(text) < 2


def _family(page: Page, run: Run) -> object:
    """Month runs belong together when they stand under one heading that is not a year."""
    if run.spelling is None or run.caption is None:
        return id(run)
    level = page.headings.get(run.caption, 7)
    above = (n for n in page.headings_over(run.caption) if not re.search(r"\d{4}", page.lines[n]))
    return next(above, None), level, run.items[0].shape
