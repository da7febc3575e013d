"""Cached summaries of handoffs, sessions and project notes, so that a brief opens only a few."""

import datetime
import hashlib
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from vaultkit.content.handoffs.drive import Drive, DriveError
from vaultkit.content.handoffs.fields import (
    NoteFields,
    aliases_of,
    branch_of,
    commit_of,
    is_blocked,
    parse_fields,
    subject_of,
)
from vaultkit.content.handoffs.handoff import lacking_fields
from vaultkit.content.handoffs.layout import PROJECTS, open_continuity
from vaultkit.core.base.dates import DailyNotes, day_of, written_date
from vaultkit.core.context import Context
from vaultkit.core.index.partial import IndexedNote, PartialIndex
from vaultkit.core.notes.names import stem_of
from vaultkit.core.projects.registry import ProjectNote, Registry
from vaultkit.core.projects.subject import Subject

_MAX_NAME = 1_000

_FOLDER_NOTES = ("readme", "index", "overview", "project")


class Summary(NamedTuple):
    """What is known of a note without opening it."""

    path: str
    day: datetime.date
    title: str
    moment: float  # orders the notes of one day
    is_timed: bool  # `moment` comes from its `written` property, and not from its file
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
        """Whether the note gives its own date. Otherwise `day` comes from its file's time."""
        return "date" not in self.lacks

    @property
    def order(self) -> tuple[datetime.date, float, int, str]:
        """A sort key by age. A mistyped future date or another time zone hides no later note."""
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


class NextAndBlockers(NamedTuple):
    """A handoff's next step and blockers. A field that was not found is empty."""

    next: str = ""
    blockers: str = ""
    is_blocked: bool = False


class Scan(NamedTuple):
    summaries: list[Summary]
    unread: int  # the older notes that were left for a later run


class Catalog:
    """Summarises the notes of one folder. Call `save` to keep what was read."""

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

    def document(self, path: str) -> NoteFields | None:
        """Read one note in full. If that fails, the drive's warnings say why."""
        data = self.drive.read_many([path]).get(path)
        return None if data is None else parse_fields(data)

    def next_and_blockers(
        self, path: str, read: Callable[[], NoteFields | None]
    ) -> NextAndBlockers:
        """Return these fields of a handoff that has been summarised. `read` gives its text.

        They are cached apart from the summary, since only the few open handoffs need them.
        """
        key, digest = ("next", path), self._digests[path]
        if stored := self._index.cache.find(key, digest):
            return NextAndBlockers(*stored)
        note = read()
        if note is None:
            return NextAndBlockers()
        fields = NextAndBlockers(note.get("next"), note.get("blockers"), is_blocked(note))
        self._index.cache.put(key, tuple(fields), digest)
        return fields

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
    note = parse_fields(data)
    ahead = note.value_of("ahead")[:9]
    rest = (  # the fields of `Summary`, from `kind` on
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
    return *_written(note), tuple(subject_of(note)), lacking_fields(note), rest


def _written(note: NoteFields) -> tuple[float, int]:
    """Return the `written` property as a timestamp and the ordinal of its day, or else zeros."""
    try:
        written = datetime.datetime.fromisoformat(note.value_of("written"))
        day_of(int(written.timestamp() * 1e9))  # it raises for a time that this system cannot hold
    except (ValueError, OverflowError, OSError):
        return 0, 0
    return written.timestamp(), written.toordinal()


def open_registry(
    context: Context, warnings: list[str] | None = None
) -> tuple[Registry, Catalog | None]:
    """Return the registry and the continuity folder. If that is absent, add why to `warnings`."""
    try:
        catalog = Catalog(open_continuity(context))
        return Registry(project_notes(catalog)), catalog
    except DriveError as error:
        if warnings is not None:
            warnings.append(str(error))
        return Registry(), None


def project_notes(catalog: Catalog) -> list[ProjectNote]:
    """Return the continuity folder's notes that each describe a project."""
    summaries = catalog.summaries(catalog.drive.notes(PROJECTS, depth=2))
    return [
        ProjectNote(summary.path, title, summary.aliases, summary.subject)
        for summary in summaries
        if (title := _project_title(summary.path))
    ]


def _project_title(path: str) -> str:
    """Return the name of the project that a note describes. The folder's own README has none."""
    parts = path.split("/")
    if stem_of(path).lower() not in _FOLDER_NOTES:
        return stem_of(path)
    return parts[1] if len(parts) > 2 else ""
