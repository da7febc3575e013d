"""Starts the list note for a new month or year, in a vault that keeps one for each."""

import datetime
from collections.abc import Mapping

from vaultkit.config import Settings
from vaultkit.graph.resolve import Resolver
from vaultkit.notes.links import Link
from vaultkit.notes.names import stem_of
from vaultkit.sessions.entry import Session, line_like, link_forms
from vaultkit.sessions.index import Index
from vaultkit.sessions.periods import best_pattern
from vaultkit.text import encode, newline_of


def started_like(sibling: Index, path: str, data: bytes | None, session: Session) -> Index:
    """Give a month's note its first entry, in the style of another month's note.

    `data` is the note, if its owner has made it already. A new one gets the sibling's title.
    """
    assert session.day
    page, model = sibling.page, sibling.entries[-1]
    lines = page.table_head(model.start) if model.shape == "row" else []
    if data is None:
        title = f"# {stem_of(path)}"
        if page.headings:
            title = _respelled(page.lines[min(page.headings)], sibling.newest, session.day) or title
        newline = newline_of(sibling.data.decode(errors="replace"))
        data = encode(title + newline)
    note = sibling.at(path, data)
    end = len(note.page.lines)
    if lines and note.page.lines[-len(lines) :] == lines:
        lines = []
    elif end and not note.page.is_blank(end - 1):
        lines = ["", *lines]
    for form in link_forms(session.path, path, model):
        after = note.with_lines({end: [*lines, line_like(page, model, session, form)]})
        if session.path in after.links:
            return after
    return note.with_session(session)


class ListOfLists(Index):
    """A note that links to each month's list. Its `days` give a day in each of those months."""

    def _is_listed(self, link: Link, target: str | None) -> bool:
        return target in self._days


def with_link_to_list(
    parent: Index,
    path: str,
    days: Mapping[str, datetime.date],
    resolver: Resolver,
    settings: Settings,
) -> bytes:
    """Return `parent` with a link to the list at `path`, beside its links to the other months."""
    lists = ListOfLists(parent.path, parent.data, resolver, settings, days)
    label = None
    for entry in lists.entries:
        if entry.link.label and entry.day:
            label = _respelled(entry.link.label, entry.day, days[path])
    return lists.with_session(Session(path, label or stem_of(path), days[path])).data


def _respelled(text: str, old: datetime.date, new: datetime.date) -> str | None:
    """Return a title with the new month in place of the old, or None if it names no month."""
    pattern, _ = best_pattern([(text, old)])
    return pattern.of(new) if pattern.has("year") or pattern.has("month") else None
