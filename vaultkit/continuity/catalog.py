"""A cached summary of each note in a folder, so that a brief opens only the few that it quotes."""

import datetime
import hashlib
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from vaultkit.cache import Cache
from vaultkit.continuity.decision import is_confirmed
from vaultkit.continuity.drive import Drive
from vaultkit.continuity.fields import Document, parse_note
from vaultkit.continuity.handoff import lacking_fields
from vaultkit.continuity.stated import (
    aliases_of,
    branch_of,
    commit_of,
    is_blocked,
    subject_of,
)
from vaultkit.dates import dates_by_convention, day_of, written_date
from vaultkit.graph.obsidian import daily_notes
from vaultkit.projects.subject import Subject

_FIRST_BATCH, _MAX_BATCH = 4, 256
_MAX_TITLE = 1_000


class Summary(NamedTuple):
    """What is known of a note without opening it."""

    path: str
    day: datetime.date
    subject: Subject
    moment: float  # orders the notes of one day
    is_timed: bool  # `moment` is the note's own word, and not its file's time
    kind: str  # the `type` of a note that vaultkit wrote
    title: str
    digest: str
    aliases: list[str]
    is_confirmed: bool  # as a decision
    supersedes: bool  # as a session, it makes other notes outdated
    # The rest is read from handoffs.
    machine: str
    branch: str
    commit: str
    ahead: int | None  # its branch's commits that the main one lacked; None on the main one
    is_done: bool
    ends: list[str]  # the keys of the handoffs that it continues or closes
    lacks: list[str]  # the date and the required fields that it does not give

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
        self._rows = Cache(drive.root, "summaries")

    def summaries(self, paths: Iterable[str]) -> list[Summary]:
        """Summarise these notes, reading those that are new or have another size or time."""
        stats = self.drive.stats(paths)
        self._read([path for path, stat in stats.items() if not self._known(path, stat)], stats)
        return list(filter(None, (self._known(path, stat) for path, stat in stats.items())))

    def scan(self, paths: Sequence[str], seconds: float) -> Scan:
        """Summarise notes from the newest name back, for about this many seconds.

        Those that the cache knows are always included, so each run gets further than the last.
        """
        stats = self.drive.stats(paths)
        known = {path: self._known(path, stat) for path, stat in stats.items()}
        found = list(filter(None, known.values()))
        waiting = sorted((path for path in known if not known[path]), key=_by_name, reverse=True)
        size, deadline = _FIRST_BATCH, time.monotonic() + seconds
        while waiting and time.monotonic() < deadline:
            batch, waiting = waiting[:size], waiting[size:]
            self._read(batch, stats)
            found += filter(None, (self._known(path, stats[path]) for path in batch))
            size = min(2 * size, _MAX_BATCH)
        daily = self.drive.attempt("read", "", lambda: daily_notes(self.drive.root))
        days = dates_by_convention(paths, daily)
        for position, one in enumerate(found):
            if one.path in days:
                lacks = [name for name in one.lacks if name != "date"]
                found[position] = one._replace(day=days[one.path], lacks=lacks)
        return Scan(found, len(waiting))

    def document(self, path: str) -> Document | None:
        """Read one note in full. If that fails, the drive's warnings say why."""
        data = self.drive.read_many([path]).get(path)
        return None if data is None else parse_note(data)

    def outlook(self, path: str, read: Callable[[], Document | None]) -> Outlook:
        """Return the outlook of a handoff that has been summarised. `read` gives its text.

        It is kept apart from the summary, since only the few open handoffs are asked for theirs.
        """
        key, stat = f"outlook:{path}", self._rows.find(path)[:2]
        if stored := self._rows.find(key, stat):
            return Outlook(*stored)
        note = read()
        if note is None:
            return Outlook()
        outlook = Outlook(note.get("next"), note.get("blockers"), is_blocked(note))
        self._rows.put(key, tuple(outlook), stat)
        return outlook

    def save(self) -> None:
        self._rows.save()

    def _read(self, paths: list[str], stats: dict[str, tuple[int, int]]) -> None:
        for path, data in self.drive.read_many(paths).items():
            summary = _summarise(path, data, stats[path][1])
            day, subject = summary.day.toordinal(), tuple(summary.subject)
            self._rows.put(path, (*stats[path], day, subject, *summary[3:]))

    def _known(self, path: str, stat: tuple[int, int]) -> Summary | None:
        row: Any = self._rows.find(path)
        try:
            size, modified, day, subject, *plain = row
            if (size, modified) != stat:
                return None
            return Summary._make((path, datetime.date.fromordinal(day), Subject(*subject), *plain))
        except (TypeError, ValueError):
            return None


def day_in_name(path: str) -> datetime.date | None:
    return written_date(path.rpartition("/")[2])


def _by_name(path: str) -> tuple[datetime.date, str]:
    """A name with no date could be the newest."""
    return day_in_name(path) or datetime.date.max, path


def _summarise(path: str, data: bytes, modified: int) -> Summary:
    from vaultkit.graph import parse

    note, stated = parse_note(data), parse.parse_note(path, data).date
    day = stated or day_of(modified)
    try:
        written = datetime.datetime.fromisoformat(note.value_of("written"))
        moment, is_timed = written.timestamp(), written.date() == day
        day_of(int(moment * 1e9))  # it raises for a time that this system cannot hold
    except (ValueError, OverflowError, OSError):
        moment, is_timed = modified / 1e9, False
    ahead = note.value_of("ahead")[:9]
    lacks = lacking_fields(note)
    return Summary(
        path=path,
        day=day,
        subject=subject_of(note),
        moment=moment,
        is_timed=is_timed,
        kind=note.kind,
        title=(note.value_of("title") or note.title)[:_MAX_TITLE],
        digest=hashlib.sha256(note.text.strip().encode(errors="replace")).hexdigest()[:12],
        aliases=aliases_of(note),
        is_confirmed=is_confirmed(note),
        supersedes=bool(note.value_of("supersedes")),
        machine=note.value_of("machine")[:_MAX_TITLE],
        branch=branch_of(note),
        commit=commit_of(note),
        ahead=int(ahead) if ahead.isdecimal() else None,
        is_done=note.value_of("done").lower() in ("true", "yes"),
        ends=f"{note.value_of('continues')}\n{note.value_of('closes')}".strip().splitlines(),
        lacks=lacks if stated else ["date", *lacks],
    )
