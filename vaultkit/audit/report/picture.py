"""Lays out the picture: the index, a time line of sessions, and the notes that they touch.

Up to `MOST_SINGLE` sessions get a row each. More share a row for each day, month or year.
"""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from vaultkit.audit.report.summary import Session
from vaultkit.notes.names import stem_of

MOST_SINGLE = 40
MOST_PERIODS = 72
MOST_NOTES = 30
NOTES_PER_PERIOD = 3

TOP = 44
ROW_LEFT, ROW_RIGHT = 190, 700
MARKS_LEFT, MARKS_PER_LINE, MARK_PITCH = 282, 24, 14
ROW_HEIGHT, ROW_GAP, NOTE_PITCH = 28, 7, 26


@dataclass(frozen=True)
class Mark:
    session: Session
    x: int
    y: int


@dataclass(frozen=True)
class Row:
    label: str
    top: int
    height: int
    marks: list[Mark]
    touches: list[str]

    @property
    def middle(self) -> int:
        return self.top + self.height // 2

    def count(self, state: str) -> int:
        return sum(mark.session.state == state for mark in self.marks)


@dataclass(frozen=True)
class Picture:
    is_grouped: bool
    rows: list[Row]
    notes: dict[str, int]  # each with its height on the page
    hidden_notes: int
    index_y: int
    height: int


def lay_out(sessions: Sequence[Session]) -> Picture:
    is_grouped = len(sessions) > MOST_SINGLE
    uses = Counter(path for session in sessions for path in session.touches)
    shown = {path for path, _ in uses.most_common(MOST_NOTES)}
    rows, top = [], TOP
    for label, members in _periods(sessions) if is_grouped else [(_day(s), [s]) for s in sessions]:
        marks = [
            Mark(
                session, MARKS_LEFT + place * MARK_PITCH, top + ROW_HEIGHT // 2 + line * MARK_PITCH
            )
            for number, session in enumerate(members)
            for line, place in [divmod(number, MARKS_PER_LINE)]
        ]
        touched = Counter(path for session in members for path in session.touches if path in shown)
        touches = [
            path for path, _ in touched.most_common(NOTES_PER_PERIOD if is_grouped else None)
        ]
        rows.append(Row(label, top, marks[-1].y - top + ROW_HEIGHT // 2, marks, touches))
        top += rows[-1].height + ROW_GAP
    notes = _place_notes(rows, top)
    bottom = max(top, max(notes.values(), default=0) + NOTE_PITCH, TOP + 60)
    # In a long picture the index stays on the first screen.
    index_y = min((TOP + max(top - ROW_GAP, TOP + 40)) // 2, 320)
    return Picture(is_grouped, rows, notes, len(uses) - len(notes), index_y, bottom + 44)


def clipped(text: str, columns: int) -> str:
    """Shorten to a width, in which an East Asian character or an emoji counts double."""
    used = 0
    for position, character in enumerate(text):
        used += 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if used > columns:
            return text[: position - 1].rstrip() + "…"
    return text


def _day(session: Session) -> str:
    return session.date.isoformat() if session.date else "undated"


def _periods(sessions: Sequence[Session]) -> list[tuple[str, list[Session]]]:
    for length, most in ((len("2000-01-01"), MOST_SINGLE), (len("2000-01"), MOST_PERIODS), (4, 0)):
        groups: dict[str, list[Session]] = {}
        for session in sessions:
            groups.setdefault(_day(session)[: length if session.date else None], []).append(session)
        if len(groups) <= most:
            break
    return list(groups.items())


def _place_notes(rows: list[Row], bottom: int) -> dict[str, int]:
    """Each note sits near the mean of its rows, which keeps lines short and crossings few."""
    middles: dict[str, list[int]] = {}
    for row in rows:
        for path in row.touches:
            middles.setdefault(path, []).append(row.middle)
    wishes = sorted((sum(ys) // len(ys), stem_of(path), path) for path, ys in middles.items())
    placed, lowest = {}, TOP + ROW_HEIGHT // 2
    for position, (wish, _, path) in enumerate(wishes):
        leaving_room = bottom - (len(wishes) - position) * NOTE_PITCH
        placed[path] = max(lowest, min(wish, leaving_room))
        lowest = placed[path] + NOTE_PITCH
    return placed
