"""The index of some of a folder's notes, for a caller that cannot wait for all of them.

It holds the same records as `load_index`, but it lists nothing itself, and reads only through a
drive with time limits. It serves the continuity folder, a brief's sessions, agent memory and logs.
"""

import datetime
import math
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from vaultkit.core.base.cache import Cache
from vaultkit.core.base.dates import DailyNotes, dates_by_convention, written_date
from vaultkit.core.index.entries import content_digest
from vaultkit.core.index.note import ParsedNote

_FIRST_BATCH, _MAX_BATCH = 4, 256


class Files(Protocol):
    """A folder that may be slow. Both methods leave out the files that they cannot reach."""

    def stats(self, paths: Iterable[str]) -> dict[str, tuple[int, int]]:
        """Return each file's size and modification time."""

    def read_many(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Return each file's bytes."""


class IndexedNote(NamedTuple):
    note: ParsedNote
    digest: bytes
    modified: int  # the file's time in nanoseconds, or 0 if that is not known
    extra: Any  # what the index's `extra` function gave


class PartialIndex:
    """`extra` works out one more plain value from a note's bytes, which is cached with its record.

    An index with another `extra` needs another `name`. Call `cache.save()` to keep what was read.
    """

    def __init__(self, root: Path, name: str, extra: Callable[[bytes], Any]) -> None:
        self.cache = Cache(root, name)
        self._extra = extra

    def scan(
        self,
        files: Files,
        paths: Sequence[str],
        seconds: float = math.inf,
        daily: DailyNotes | None = None,
    ) -> tuple[dict[str, IndexedNote], int]:
        """Return these notes, and how many there was no time to read.

        New and changed notes are read from the newest name back, for about this many seconds. Those
        that the cache knows are always included, so each run gets further than the last.
        """
        stats = files.stats(paths)
        rows = {path: self.cache.find(path, stat) for path, stat in stats.items()}
        waiting = sorted((path for path in rows if not rows[path]), key=_by_name, reverse=True)
        size, deadline = _FIRST_BATCH, time.monotonic() + seconds
        while waiting and time.monotonic() < deadline:
            batch, waiting = waiting[:size], waiting[size:]
            for path, data in files.read_many(batch).items():
                rows[path] = self._row(path, data, stats[path][1])
                self.cache.put(path, rows[path], stats[path])
            size = min(2 * size, _MAX_BATCH)
        return _notes(rows, daily), len(waiting)

    def last_read(self) -> dict[str, IndexedNote]:
        """Return each note as it was last read, whether or not its file can still be reached."""
        return _notes(self.cache.contents(), None)

    def of_bytes(self, file: Path, data: bytes, modified: int) -> IndexedNote:
        """Return a note that the caller has read. The folders above it do not date it."""
        stamp = content_digest(data), modified
        return _note(self.cache.get(str(file), stamp, lambda: self._row(file.name, data, modified)))

    def _row(self, path: str, data: bytes, modified: int) -> tuple[Any, ...]:
        # It is slow to load, and a warm run parses nothing.
        from vaultkit.core.index.parse import parse_note

        return tuple(parse_note(path, data)), content_digest(data), modified, self._extra(data)


def _note(row: tuple[Any, ...]) -> IndexedNote:
    return IndexedNote(ParsedNote._make(row[0]), *row[1:])


def _notes(rows: dict[str, Any], daily: DailyNotes | None) -> dict[str, IndexedNote]:
    notes = {path: _note(row) for path, row in rows.items() if row}
    for path, day in dates_by_convention(rows, daily).items():
        if path in notes:
            notes[path] = notes[path]._replace(note=notes[path].note.dated(day))
    return notes


def _by_name(path: str) -> tuple[datetime.date, str]:
    """A name with no date could be the newest."""
    return written_date(path.rpartition("/")[2]) or datetime.date.max, path
