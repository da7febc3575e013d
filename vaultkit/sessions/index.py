"""Adds a session's link to the index, or takes a pruned note's out. Only whole lines change."""

import datetime
import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial

from vaultkit.config import Settings
from vaultkit.errors import VaultkitError
from vaultkit.graph.resolve import Resolver
from vaultkit.notes.links import Link, scan_links
from vaultkit.notes.names import date_in, stem_of
from vaultkit.sessions.dates import spelling_of
from vaultkit.sessions.entry import Session, line_like, plain_line, targets
from vaultkit.sessions.lists import (
    ITEM,
    TABLE_RULE,
    Item,
    Page,
    Run,
    is_newest_first,
    items_of,
    newest_day,
    session_list,
)
from vaultkit.text import decode, encode, newline_of, split_lines

_SESSIONS_HEADING = re.compile(r"(?i)\bsessions\b|\bsession( (logs?|notes|history|index))?\W*$")
# Where the new lines go, and those lines. None stands for the entry itself.
Place = tuple[int, list[str | None]]


class Index:
    def __init__(self, path: str, data: bytes, resolver: Resolver, settings: Settings) -> None:
        self.path, self.data = path, data
        self._resolver, self._settings = resolver, settings
        self._text = decode(data)
        self._links = scan_links(self._text)
        self._targets = [resolver.resolve(link.target, path) for link in self._links]
        self.links = set(self._targets)

    @cached_property
    def _whole(self) -> list[str]:
        return split_lines(self._text)

    @cached_property
    def _page(self) -> Page:
        return Page.of(self._text, [line.rstrip("\r\n") for line in self._whole])

    @cached_property
    def _runs(self) -> list[Run]:
        pairs = zip(self._links, self._targets, strict=True)
        return session_list(self._page, [link for link, to in pairs if self._is_session(link, to)])

    @property
    def size(self) -> int:
        """How many sessions its list holds."""
        return sum(len(run.items) for run in self._runs)

    @property
    def newest(self) -> datetime.date:
        return newest_day(self._runs)

    def with_session(self, session: Session) -> "Index":
        """Each candidate is scanned again, so the result is known to link the note."""
        for (number, lines), model, write in self._candidates(session):
            for target, markdown in targets(session, self.path, model.link if model else None):
                entry = write(session, target, markdown)
                after = self._with_lines({number: [entry if x is None else x for x in lines]})
                if after.links >= self.links | {session.path}:
                    return after
        raise VaultkitError(
            "unlinkable",
            f"Obsidian cannot link to {session.path}.",
            "Rename the note without any of # ^ | : [ ] in its path.",
        )

    def with_those_that_fit(self, sessions: list[Session]) -> tuple["Index", int]:
        """Add, in one pass, the first sessions that need no new heading. Returns how many.

        Scanning the index again for each would make a large backfill take minutes.
        """
        groups: dict[int, list[tuple[Session, Place, Item, tuple[str, bool]]]] = {}
        newest_first, paths = {}, set()
        for session in sessions:
            run = session.day and self._run_for(session.day)
            if not run or not session.day:
                break
            place, model = self._in_run(run, session.day)
            form = next(targets(session, self.path, model.link))
            if self._resolver.resolve(form[0], self.path) != session.path:
                break
            groups.setdefault(place[0], []).append((session, place, model, form))
            if place[0] not in newest_first:
                newest_first[place[0]] = is_newest_first(self._page, self._runs, run.items)
            paths.add(session.path)
        blocks: dict[int, list[str]] = {}
        for number, group in groups.items():
            group.sort(key=lambda found: str(found[0].day))
            ordered = reversed(group) if newest_first[number] else group
            for step, (session, (_, lines), model, form) in enumerate(ordered, 1):
                entry = self._styled(model, step * (number > model.start), session, *form)
                blocks.setdefault(number, []).extend(entry if x is None else x for x in lines)
        after = self._with_lines(blocks) if blocks else self
        return (after, len(paths)) if after.links >= self.links | paths else (self, 0)

    def without(self, path: str) -> tuple["Index", list[str]]:
        """Drop the one-line entries that link to this note and nothing else, and return them."""
        by_line: dict[int, set[str | None]] = {}
        for link, target in zip(self._links, self._targets, strict=True):
            by_line.setdefault(link.line, set()).add(target)
        own = [link for link in self._links if by_line[link.line] == {path}]
        gone = {item.start for item in items_of(self._page, own) if item.end == item.start + 1}
        text = "".join(line for number, line in enumerate(self._whole) if number not in gone)
        return self._holding(text), [self._page.lines[number] for number in sorted(gone)]

    def _is_session(self, link: Link, found: str | None) -> bool:
        if found:
            return self._settings.is_session(found)
        # A list whose notes were archived or renamed still shows the style.
        in_folder = f"{self._settings.sessions}/" in link.target
        return in_folder or ("/" not in link.target and bool(date_in(stem_of(link.target)[:10])))

    def _holding(self, text: str) -> "Index":
        return Index(self.path, encode(text, self.data), self._resolver, self._settings)

    def _with_lines(self, blocks: dict[int, list[str]]) -> "Index":
        """Each block goes before the line of that number."""
        newline, whole = newline_of(self._text), list(self._whole)
        for number, lines in sorted(blocks.items(), reverse=True):
            text = "".join(line + newline for line in lines)
            if number and whole[number - 1][-1] not in "\r\n":  # no final newline, and it stays so
                text = newline + text.rstrip("\r\n")
            whole.insert(number, text)
        return self._holding("".join(whole))

    def _candidates(
        self, session: Session
    ) -> Iterator[tuple[Place, Item | None, Callable[[Session, str, bool], str]]]:
        page = self._page
        if self._runs:
            place, model = self._in_list(session.day or datetime.date.max)
            is_after = place[0] > model.start and len(place[1]) <= 2
            yield place, model, partial(self._styled, model, is_after)
        yield self._under_heading(), None, plain_line
        # An unclosed fence or comment swallows everything after it.
        yield (page.first, ["## Sessions", "", None, ""]), None, plain_line

    def _styled(self, model: Item, step: int, session: Session, target: str, markdown: bool) -> str:
        """`step` is how many places after the model the entry stands."""
        line = line_like(self._page, model, session, target, markdown)
        marker = ITEM.match(line)
        if not marker or not marker[2][0].isdigit():
            return line
        # A list that is all `1.` stays so. Later lines are never renumbered.
        numbers = {self._page.lines[i.start].split()[0] for run in self._runs for i in run.items}
        step *= len(numbers) > 1 or self.size == 1
        return f"{marker[1]}{int(marker[2][:-1]) + step}{line[marker.end(2) - 1 :]}"

    def _run_for(self, day: datetime.date) -> Run | None:
        if day == datetime.date.max:  # undated
            return max(self._runs, key=lambda run: run.day or day)
        for run in self._runs:
            spelling = run.spelling
            if not spelling or not run.day or spelling.key(run.day) == spelling.key(day):
                return run
        return None

    def _in_list(self, day: datetime.date) -> tuple[Place, Item]:
        runs, page = self._runs, self._page
        if run := self._run_for(day):
            return self._in_run(run, day)
        firsts = [run.items[0] for run in runs]
        run_index, is_after = _neighbour(firsts, day, is_newest_first(page, runs, firsts))
        run = runs[run_index]
        return self._in_new_period(run, day, is_after), run.items[0]

    def _in_run(self, run: Run, day: datetime.date) -> tuple[Place, Item]:
        page, items = self._page, run.items
        position, is_after = _neighbour(items, day, is_newest_first(page, self._runs, items))
        model = items[position]
        is_loose = len(items) > 1 and all(page.is_blank(item.end) for item in items[:-1])
        gap: list[str | None] = [page.lines[items[0].end]] if is_loose else []
        gap = gap or [""] * (model.shape == "heading")
        return ((model.end, [*gap, None]) if is_after else (model.start, [None, *gap])), model

    def _in_new_period(self, run: Run, day: datetime.date, is_after: bool) -> Place:
        """A caption in the pattern of the neighbouring run's, with the entry under it."""
        page, caption, first = self._page, run.caption, run.items[0]
        assert caption is not None and run.spelling and run.day
        between: list[str | None] = [""] * page.is_blank(caption + 1)
        rule = next((n for n in range(caption, first.start) if TABLE_RULE.match(page.lines[n])), 0)
        if first.shape == "row" and rule:
            between += page.lines[rule - 1 : rule + 1]
        new = run.spelling.of(day)
        if "year" in run.spelling.parts and new in page.lines:  # made by hand, and still empty
            number = page.lines.index(new)
            if number in page.headings:
                is_empty = page.section_end(number) == number + 1
                return page.section_end(number), [*(between if is_empty else [""]), None]
        lines: list[str | None] = [new, *between, None]
        year = self._year_heading(caption, run.day) if day.year != run.day.year else None
        if year is not None:
            title = page.lines[year].replace(str(run.day.year), str(day.year))
            if title in page.lines:
                number = page.lines.index(title)
                return (
                    (number + 1, ["", *lines])
                    if is_after
                    else (page.section_end(number), ["", *lines])
                )
            caption, lines = year, [title, "", *lines]
        is_heading = caption in page.headings
        is_spaced = not ITEM.match(page.lines[caption])
        gap: list[str | None] = [""] * is_spaced
        if not is_after:
            return caption, [*lines, *gap]
        return (page.section_end(caption) if is_heading else run.items[-1].end), [*gap, *lines]

    def _year_heading(self, caption: int, day: datetime.date) -> int | None:
        page = self._page
        parent = next(page.headings_over(caption), None)
        spelling = None if parent is None else spelling_of(page.lines[parent], day)
        return parent if spelling and list(spelling.parts) == ["year"] else None

    def _under_heading(self) -> Place:
        page = self._page
        named = (n for n in page.headings if _SESSIONS_HEADING.search(page.lines[n]))
        heading = min(named, key=lambda n: len(page.lines[n].lstrip("#")), default=None)
        if heading is None:
            end = len(page.lines)
            gap: list[str | None] = [""] * (end > 0 and not page.is_blank(end - 1))
            return end, [*gap, "## Sessions", "", None]
        end = min((n for n in page.headings if n > heading), default=len(page.lines))
        while end - 1 > heading and page.lines[end - 1].strip() in ("", "---"):
            end -= 1
        before: list[str | None] = [""] * (not ITEM.match(page.lines[end - 1]))
        return end, [*before, None, *[""] * (end < len(page.lines) and not page.is_blank(end))]


def _neighbour(items: list[Item], day: datetime.date, newest_first: bool) -> tuple[int, bool]:
    """Which entry the new one stands beside, and whether it comes after it."""
    older = [n for n, item in enumerate(items) if item.day and item.day <= day]
    if len(older) == sum(1 for item in items if item.day):
        return (0, False) if newest_first else (len(items) - 1, True)
    if newest_first:
        return (older[0], False) if older else (len(items) - 1, True)
    return (older[-1], True) if older else (0, False)
