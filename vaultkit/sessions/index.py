"""Adds a session's link to the index, or takes a pruned note's out. Only whole lines change."""

import datetime
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from vaultkit.config import Settings
from vaultkit.dates import written_date
from vaultkit.errors import VaultkitError
from vaultkit.graph.resolve import Resolver
from vaultkit.notes.links import Link, scan_links
from vaultkit.notes.names import stem_of
from vaultkit.sessions import placing
from vaultkit.sessions.entry import (
    LinkForm,
    Session,
    line_like,
    link_forms,
    link_text,
    plain_line,
    relative_markdown_form,
)
from vaultkit.sessions.kinds import is_helper_note
from vaultkit.sessions.lists import (
    ITEM,
    Group,
    ListEntry,
    Page,
    entries_in,
    entries_of,
    newest_day,
    session_list,
)
from vaultkit.sessions.placing import Place, Slot
from vaultkit.text import decode, encode, newline_of, split_lines


class _Insertion(NamedTuple):
    session: Session
    slot: Slot
    form: LinkForm


class Index:
    """The text of the index or of a sub-index. An edit returns a new one."""

    def __init__(
        self,
        path: str,
        data: bytes,
        resolver: Resolver,
        settings: Settings,
        days: Mapping[str, datetime.date] | None = None,
    ) -> None:
        """Scan a note. `days` dates the linked notes whose names cannot be read on their own."""
        self.path, self.data = path, data
        self._days = days or {}
        self._resolver, self._settings = resolver, settings
        self._text = decode(data)
        # Each link, with the file that it leads to.
        self.resolved_links = [
            (link, resolver.resolve(link.target, path)) for link in scan_links(self._text)
        ]
        self.links = {target for _, target in self.resolved_links}

    @cached_property
    def _lines_with_ends(self) -> list[str]:
        return split_lines(self._text)

    @cached_property
    def page(self) -> Page:
        return Page(self._text)

    @cached_property
    def _groups(self) -> list[Group]:
        targets = {link: to for link, to in self.resolved_links if self._is_listed(link, to)}
        entries = entries_of(self.page, list(targets))
        return session_list(self.page, [self._completed(e, targets[e.link]) for e in entries])

    def _completed(self, entry: ListEntry, target: str | None) -> ListEntry:
        """Add to an entry what only its target can tell."""
        if target is None or not (entry.link.markdown or target in self._days):
            return entry
        from_here = posixpath.join(posixpath.dirname(self.path), entry.link.target)
        is_relative = from_here.removesuffix(".md") == target.removesuffix(".md")
        return replace(entry, day=self._days.get(target, entry.day), is_relative=is_relative)

    @cached_property
    def entries(self) -> list[ListEntry]:
        """The entries of its list of sessions."""
        return entries_in(self._groups)

    @cached_property
    def newest(self) -> datetime.date:
        return newest_day(self._groups)

    @cached_property
    def _slots(self) -> placing.Slots:
        return placing.Slots(self.page, self._groups)

    @cached_property
    def _repeats_one_number(self) -> bool:
        """Tell whether a numbered list is all `1.`, or the like."""
        numbers = [self.page.lines[entry.start].split()[0] for entry in self.entries]
        return len(numbers) > 1 and len(set(numbers)) == 1

    def with_session(self, session: Session) -> "Index":
        """Add a session's entry. The new text is scanned, so its link is known to work."""
        for place, line in self._possible_entries(session):
            after = self.with_lines({place.line: place.around(line)})
            if after.links >= self.links | {session.path}:
                return after
        raise VaultkitError(
            "unlinkable",
            f"Obsidian cannot link to {session.path}.",
            "Rename the note without any of # ^ | : [ ] in its path.",
        )

    def with_those_that_fit(self, sessions: list[Session]) -> "Index":
        """Add as many of the sessions as one pass can place. The rest need another.

        Scanning the index again for each would make a large backfill take minutes.
        """
        by_line: dict[int, list[_Insertion]] = defaultdict(list)
        paths = set()
        for session, slot in self._independent_slots(sessions):
            forms = link_forms(session.path, self.path, slot.model)
            if form := next((form for form in forms if self._leads_to(form, session.path)), None):
                by_line[slot.place.line].append(_Insertion(session, slot, form))
                paths.add(session.path)
        if not paths:
            return self
        after = self.with_lines({line: self._block(found) for line, found in by_line.items()})
        return after if after.links >= self.links | paths else self

    def _independent_slots(self, sessions: list[Session]) -> Iterator[tuple[Session, Slot]]:
        """Yield the sessions that do not have to wait for a caption that another one adds."""
        if not self._groups:
            return
        years = {group.day.year for group in self._groups if group.day}
        started: set[tuple[int, ...]] = set()
        for session in sessions:
            slot = self._slots.of(session.day or placing.UNDATED)
            if period := slot.new_period:
                # The first session of a year may add the year's heading too.
                period = period if period[0] in years else period[:1]
                if period in started:
                    continue
                started.add(period)
            if session.day or not started:
                yield session, slot

    def _leads_to(self, form: LinkForm, path: str) -> bool:
        links = scan_links(link_text(form, "a"))
        return [self._resolver.resolve(link.target, self.path) for link in links] == [path]

    def without(self, path: str) -> tuple["Index", list[str]]:
        """Drop the one-line entries that link to this note and nothing else, and return them."""
        targets_by_line: dict[int, set[str | None]] = defaultdict(set)
        for link, target in self.resolved_links:
            targets_by_line[link.line].add(target)
        own = [link for link, _ in self.resolved_links if targets_by_line[link.line] == {path}]
        gone = {entry.start for entry in entries_of(self.page, own) if entry.end == entry.start + 1}
        kept = (line for number, line in enumerate(self._lines_with_ends) if number not in gone)
        return self._with_text("".join(kept)), [self.page.lines[number] for number in sorted(gone)]

    def with_lines(self, blocks: dict[int, list[str]]) -> "Index":
        """Insert each block of lines before the line that has its number."""
        newline, lines = newline_of(self._text), list(self._lines_with_ends)
        for number, block in sorted(blocks.items(), reverse=True):
            text = "".join(line + newline for line in block)
            if number and lines[number - 1][-1] not in "\r\n":  # no final newline, and it stays so
                text = newline + text.rstrip("\r\n")
            lines.insert(number, text)
        return self._with_text("".join(lines))

    def _with_text(self, text: str) -> "Index":
        return self.at(self.path, encode(text, self.data))

    def at(self, path: str, data: bytes) -> "Index":
        """Scan another note of the same vault."""
        return type(self)(path, data, self._resolver, self._settings, self._days)

    def _is_listed(self, link: Link, target: str | None) -> bool:
        """Tell whether a link is to the kind of note that this one lists."""
        if target:
            return self._settings.is_session(target) and not is_helper_note(target)
        # A list whose notes were archived or renamed still shows the style.
        if f"{self._settings.sessions}/" in link.target:
            return True
        return "/" not in link.target and bool(written_date(stem_of(link.target)[:10]))

    def _possible_entries(self, session: Session) -> Iterator[tuple[Place, str]]:
        """Yield places and lines for the entry, from the best fit to the last resort."""
        if self._groups:
            slot = self._slots.of(session.day or placing.UNDATED)
            for form in link_forms(session.path, self.path, slot.model):
                yield slot.place, self._line_like(slot, 1, session, form)
        forms = list(link_forms(session.path, self.path, None))
        to_notes = [link for link, target in self.resolved_links if target not in (None, self.path)]
        if to_notes and all(link.markdown for link in to_notes):
            forms.insert(0, relative_markdown_form(session.path, self.path))
        for place in (placing.under_heading(self.page), placing.at_the_top(self.page)):
            for form in forms:
                yield place, plain_line(session, form)

    def _block(self, insertions: list[_Insertion]) -> list[str]:
        """Write the entries that go to one line, in the list's order. New captions come last."""
        is_newest_first = {bool(i.slot.new_period): i.slot.is_newest_first for i in insertions}
        ordered: list[_Insertion] = []
        for adds_caption, is_reversed in sorted(is_newest_first.items()):
            some = [i for i in insertions if bool(i.slot.new_period) == adds_caption]
            some.sort(key=lambda insertion: insertion.session.day or placing.UNDATED)
            ordered += reversed(some) if is_reversed else some
        lines = []
        for steps, (session, slot, form) in enumerate(ordered, 1):
            lines += slot.place.around(self._line_like(slot, steps, session, form))
        return lines

    def _line_like(self, slot: Slot, steps: int, session: Session, form: LinkForm) -> str:
        """Copy the model's style. In a numbered list, the number is `steps` above the model's."""
        line = line_like(self.page, slot.model, session, form)
        marker = ITEM.match(line)
        if not marker or not marker[2][0].isdigit():
            return line
        # Later lines are never renumbered.
        follows_model = slot.place.line > slot.model.start and not slot.new_period
        if self._repeats_one_number or not follows_model:
            steps = 0
        return f"{marker[1]}{int(marker[2][:-1]) + steps}{line[marker.end(2) - 1 :]}"
