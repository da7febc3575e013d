"""The index of a folder's notes with their handoff fields, so that a brief opens only a few."""

import datetime
import hashlib
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from vaultkit.content.handoffs.drive import Drive
from vaultkit.content.handoffs.fields import Document, parse_note
from vaultkit.content.handoffs.handoff import lacking_fields
from vaultkit.content.handoffs.stated import (
    aliases_of,
    branch_of,
    commit_of,
    is_blocked,
    subject_of,
)
from vaultkit.core.base.dates import DailyNotes, day_of, written_date
from vaultkit.core.index.partial import IndexedNote, PartialIndex
from vaultkit.core.projects.subject import Subject

_MAX_NAME = 1_000


class Summary(NamedTuple):
    """What is known of a note without opening it."""

    path: str
    day: datetime.date
    title: str
    moment: float  # orders the notes of one day
    is_timed: bool  # `moment` is the note's own word, and not its file's time
    subject: Subject
    lacks: list[str]  # the date and the required fields that it does not give
    supersedes: bool  # as a session, it makes other notes outdated
    kind: str  # the `type` of a note that vaultkit wrote
    digest: str
    aliases: list[str]
    # The rest is read from handoffs.
    machine: str
    branch: str
    commit: str
    ahead: int | None  # its branch's commits that the main one lacked; None on the main one
    is_done: bool
    ends: list[str]  # the keys of the handoffs that it continues or closes

    @property
    def is_dated(self) -> bool:
        """Whether `day` is the note's own word. Otherwise it is the day of its file's time."""
        return "date" not in self.lacks

    @property
    def order(self) -> tuple[datetime.date, float, int, str]:
        """Sorts notes by age. Neither a slip such as 2062 nor a time zone hides a later one."""
        is_by_moment = self.is_timed or (self.day - datetime.date.today()).days > 1
        day = day_of(int(self.moment * 1e9)) if is_by_moment else self.day
        return day, self.moment, len(self.path), self.path

    @property
    def written_by(self) -> float:
        """The latest time at which it can have been written. A clone resets files' times."""
        if self.is_timed:
            return self.moment
        day = min(max(self.day, datetime.date(1971, 1, 1)), datetime.date.today())
        return min(self.moment, datetime.datetime.combine(day, datetime.time.max).timestamp())


class Outlook(NamedTuple):
    """What a handoff says of the work ahead. A field that was not found is empty."""

    next: str = ""
    blockers: str = ""
    is_blocked: bool = False


class Scan(NamedTuple):
    summaries: list[Summary]
    unread: int  # the older notes that were left for a later run


class Catalog:
    def __init__(self, drive: Drive) -> None:
        self.drive = drive
        self._index = PartialIndex(drive.root, "summaries", _fields)
        self._digests: dict[str, bytes] = {}

    def summaries(self, paths: Iterable[str]) -> list[Summary]:
        """Summarise all of these notes, however long that takes."""
        return self.scan(list(paths), math.inf).summaries

    def scan(self, paths: Sequence[str], seconds: float, daily: DailyNotes | None = None) -> Scan:
        """Summarise the notes that are cached, and the newest that can be read in this time."""
        notes, unread = self._index.scan(self.drive, paths, seconds, daily)
        self._digests |= {path: note.digest for path, note in notes.items()}
        return Scan([_summary(path, note) for path, note in notes.items()], unread)

    def document(self, path: str) -> Document | None:
        """Read one note in full. If that fails, the drive's warnings say why."""
        data = self.drive.read_many([path]).get(path)
        return None if data is None else parse_note(data)

    def outlook(self, path: str, read: Callable[[], Document | None]) -> Outlook:
        """Return the outlook of a handoff that has been summarised. `read` gives its text.

        It is kept apart from the summary, since only the few open handoffs are asked for theirs.
        """
        key, digest = ("outlook", path), self._digests[path]
        if stored := self._index.cache.find(key, digest):
            return Outlook(*stored)
        note = read()
        if note is None:
            return Outlook()
        outlook = Outlook(note.get("next"), note.get("blockers"), is_blocked(note))
        self._index.cache.put(key, tuple(outlook), digest)
        return outlook

    def save(self) -> None:
        self._index.cache.save()


def day_in_name(path: str) -> datetime.date | None:
    return written_date(path.rpartition("/")[2])


def _summary(path: str, indexed: IndexedNote) -> Summary:
    note, _, modified, (moment, written_on, subject, lacks, rest) = indexed
    day = note.date or day_of(modified)
    if not written_on:
        moment = modified / 1e9
    if not note.day:
        lacks = ["date", *lacks]
    is_timed = written_on == day.toordinal()
    subject, supersedes = Subject(*subject), bool(note.supersedes)
    return Summary(path, day, note.title, moment, is_timed, subject, lacks, supersedes, *rest)


def _fields(data: bytes) -> tuple[Any, ...]:
    """Return what a summary needs beyond the index's record, as plain values for the cache."""
    note = parse_note(data)
    ahead = note.value_of("ahead")[:9]
    from_kind_on = (
        note.kind,
        hashlib.sha256(note.text.strip().encode(errors="replace")).hexdigest()[:12],
        aliases_of(note),
        note.value_of("machine")[:_MAX_NAME],
        branch_of(note),
        commit_of(note),
        int(ahead) if ahead.isdecimal() else None,
        note.value_of("done").lower() in ("true", "yes"),
        f"{note.value_of('continues')}\n{note.value_of('closes')}".strip().splitlines(),
    )
    return *_written(note), tuple(subject_of(note)), lacking_fields(note), from_kind_on


def _written(note: Document) -> tuple[float, int]:
    """Return the `written` property as a timestamp and the ordinal of its day, or else zeros."""
    try:
        written = datetime.datetime.fromisoformat(note.value_of("written"))
        day_of(int(written.timestamp() * 1e9))  # it raises for a time that this system cannot hold
    except (ValueError, OverflowError, OSError):
        return 0, 0
    return written.timestamp(), written.toordinal()
