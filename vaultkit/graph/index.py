"""A vault's files and links as they are now, read through the cache."""

import errno
import hashlib
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from vaultkit.files import MAX_NOTE_BYTES, read_note
from vaultkit.graph.cache import Shelf
from vaultkit.graph.note import Note
from vaultkit.graph.resolve import Resolver
from vaultkit.graph.walk import is_note, list_files
from vaultkit.notes.links import Link
from vaultkit.notes.names import stem_of

# Called with the files read so far, and their total.
Progress = Callable[[int, int], None]
# A file this young could change again within one tick of a coarse file-system clock.
SETTLE_NANOSECONDS = 2_500_000_000
# Saving as it goes bounds memory, and keeps the work of an interrupted run.
BATCH = 4000


@dataclass(frozen=True)
class LinkIndex:
    root: Path
    files: list[str]
    notes: dict[str, Note]  # Markdown notes and canvases, sorted by path
    closed_folders: dict[str, str]  # those that cannot be listed, with the reason
    digests: dict[str, bytes]  # of each note that could be read, when they were asked for

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.files)

    def links_from(self, source: str) -> list[tuple[Link, str | None]]:
        """A note's links, each with the file that it leads to."""
        resolve = self.resolver.resolve
        links = self.notes[source].links if source in self.notes else ()
        return [(link, resolve(link.target, source)) for link in links]

    def links(self) -> Iterator[tuple[str, Link, str | None]]:
        for source in self.notes:
            for link, target in self.links_from(source):
                yield source, link, target

    @cached_property
    def backlinks(self) -> dict[str, list[str]]:
        """For each file that others link to, those others."""
        found: dict[str, list[str]] = {}
        for source in self.notes:
            for target in {target for _, target in self.links_from(source)}:
                if target and target != source:
                    found.setdefault(target, []).append(source)
        return found


def load_index(
    root: Path, progress: Progress | None = None, *, with_digests: bool = False
) -> LinkIndex:
    closed: dict[str, str] = {}
    files = list_files(root, lambda folder, error: closed.update({folder: _reason(error)}))
    paths = [path for path in files if is_note(path) or path[-7:].lower() == ".canvas"]
    shelf = Shelf(root, "notes")
    cached = shelf.read()
    notes, digests = {}, {}
    changed: dict[str, Any] = {}
    folder, settled = f"{root}/", time.time_ns() - SETTLE_NANOSECONDS
    for done, path in enumerate(paths):
        if progress and done % 100 == 0:
            progress(done, len(paths))
        if len(changed) >= BATCH:
            shelf.write(changed)
            changed = {}
        known = cached.pop(path, None)
        try:
            entry = _current(folder + path, path, known, settled)
        except OSError as error:
            notes[path] = Note(stem_of(path), unreadable=_reason(error))
            continue
        if entry != known:
            changed[path] = entry
        notes[path] = tuple.__new__(Note, entry[2])
        if with_digests:
            digests[path] = entry[1]
    shelf.write(changed, remove=cached)
    if progress:
        progress(len(paths), len(paths))
    return LinkIndex(root, files, notes, closed, digests)


def digest_of(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def _current(file: str, path: str, known: Any, settled: int) -> Any:
    """The cache entry for a file: its stamp if that can be trusted, its digest, its note."""
    status = os.stat(file)  # noqa: PTH116
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
    if known and known[0] == stamp:
        return known
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "it is not an ordinary file")
    data = _read(file, status.st_size)
    digest = digest_of(data)
    # Windows reports no change time, so there a rewrite that keeps the size and date would hide.
    if max(status.st_mtime_ns, status.st_ctime_ns) > settled or sys.platform == "win32":
        stamp = ""
    if known and known[1] == digest:
        return stamp, digest, known[2]
    from vaultkit.graph.parse import parse_note

    return stamp, digest, tuple(parse_note(path, data))


def _read(file: str, size: int) -> bytes:
    """With the size in hand, one unbuffered read takes a third of the time."""
    if size <= MAX_NOTE_BYTES:
        with open(file, "rb", buffering=0) as stream:  # noqa: PTH123
            if len(data := stream.read(size + 1)) == size:
                return data
    return read_note(Path(file))


def _reason(error: OSError) -> str:
    reason = error.strerror or str(error)
    return reason[:1].lower() + reason[1:]
