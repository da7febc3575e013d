"""What each note in a folder is about, cached, so that a brief opens only the few it quotes."""

import datetime
import json
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from vaultkit.context import folder_key
from vaultkit.continuity.contradictions import branch_of
from vaultkit.continuity.dates import day_of, written_date
from vaultkit.continuity.drive import Drive
from vaultkit.continuity.fields import Note, flat, parse_note
from vaultkit.continuity.identity import Project, Subject, aliases_of, subject_of
from vaultkit.files import write_atomic
from vaultkit.machine import cache_folder
from vaultkit.notes.names import stem_of

# Raise it whenever `_summary` would give another answer for the same file.
_FORMAT = 4
_MAX_BATCH = 256
_RECENT = 50
# Two clocks can be 26 hours apart.
_ZONES = datetime.timedelta(2)


class Entry(NamedTuple):
    path: str
    day: datetime.date
    moment: float  # orders the notes of one day
    is_timed: bool  # `moment` is the note's own word, and not its file's time
    is_own: bool
    branch: str
    aliases: list[str]
    subject: Subject

    @property
    def order(self) -> tuple[datetime.date, float, int, str]:
        """Neither a slip such as 2062 nor another time zone may hide a later handoff."""
        is_future = (self.day - datetime.date.today()).days > 1
        day = day_of(int(self.moment * 1e9)) if is_future or self.is_timed else self.day
        return day, self.moment, len(self.path), self.path


class Search(NamedTuple):
    newest: Entry | None
    others: list[Entry]  # those that were looked at and are not the project's
    unread: int


class Catalog:
    def __init__(self, drive: Drive) -> None:
        self.drive = drive
        self._file = cache_folder() / "continuity" / f"{folder_key(drive.root)}.json"
        self._rows: dict[str, list[Any]] = {}
        self._is_changed = False
        self._waited = 0.0
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            stored = json.loads(self._file.read_bytes())
            if stored["format"] == _FORMAT:
                self._rows = dict(stored["notes"])

    def entries(self, paths: Iterable[str]) -> list[Entry]:
        """Reads the files that are new, or whose size or time has changed."""
        started = time.monotonic()
        stats = self.drive.stats(paths)
        known = {path: self._known(path, stat) for path, stat in stats.items()}
        fresh = self.drive.read_many(path for path, entry in known.items() if entry is None)
        self._waited += time.monotonic() - started
        for path, data in fresh.items():
            self._rows[path] = [*stats[path], *_summary(path, parse_note(data), stats[path][1])]
            known[path] = self._known(path, stats[path])
            self._is_changed = True
        return [entry for entry in known.values() if entry]

    def newest(self, paths: Sequence[str], project: Project) -> Search:
        """Work back from the newest name, until no name is left that could beat the match."""
        days = {path: written_date(path.rpartition("/")[2]) or datetime.date.max for path in paths}
        queue = sorted(paths, key=lambda path: (days[path], path), reverse=True)
        best: Entry | None = None
        others: list[Entry] = []
        done, size = 0, 4
        while batch := [
            p for p in queue[done : done + size] if not best or best.order[0] - days[p] <= _ZONES
        ]:
            if done and self._waited > 2 * self.drive.seconds:
                return Search(best, others, len(queue) - done)
            for entry in self.entries(batch):
                if not project.owns(entry.subject):
                    others.append(entry)
                elif best is None or entry.order > best.order:
                    best = entry
            done, size = done + size, min(2 * size, _MAX_BATCH)
        return Search(best, others, 0)

    def newest_on(self, branch: str, paths: Sequence[str], project: Project) -> Entry | None:
        """Among the latest names only: most branches have none, and all would be read."""
        recent = self.entries(sorted(paths, key=stem_of)[-_RECENT:])
        found = (e for e in recent if e.branch == branch and project.owns(e.subject))
        return max(found, key=lambda entry: entry.order, default=None)

    def save(self) -> None:
        """Losing the cache costs only time."""
        if self._is_changed:
            with suppress(OSError):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                write_atomic(
                    self._file, json.dumps({"format": _FORMAT, "notes": self._rows}).encode()
                )

    def _known(self, path: str, stat: tuple[int, int]) -> Entry | None:
        try:
            size, modified, day, *plain, subject = self._rows[path]
            if (size, modified) != stat:
                return None
            day = datetime.date.fromordinal(day)
            return Entry._make((path, day, *plain, Subject(*subject)))
        except (KeyError, TypeError, ValueError):
            return None


def stated_day(path: str, note: Note) -> datetime.date | None:
    return written_date(stem_of(path)) or note.date("date") or written_date(note.title[:200])


def _summary(path: str, note: Note, modified: int) -> list[object]:
    day = stated_day(path, note) or note.date("updated") or day_of(modified)
    try:
        written = datetime.datetime.fromisoformat(flat(note.properties["written"]))
        moment, is_timed = written.timestamp(), written.date() == day
        day_of(int(moment * 1e9))
    except (KeyError, ValueError, OverflowError, OSError):
        moment, is_timed = modified / 1e9, False
    about = (note.get("branch") and branch_of(note), aliases_of(note), subject_of(note))
    return [day.toordinal(), moment, is_timed, bool(note.kind), *about]
