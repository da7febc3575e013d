"""The files and folders that a repository had and has lost, and where they went."""

import os
import posixpath
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vaultkit.files import typed_path
from vaultkit.gitsync.past import Commit, Past
from vaultkit.staleness.mentions import Mention
from vaultkit.staleness.present import PathIndex, Present, folders_of

_EMPTY_BLOBS = ("e69de29bb2d1d643", "473a0f4c3be8a936")  # with SHA-1 and with SHA-256
_MAX_MOVES = 20


class LostPath(NamedTuple):
    path: str  # from the repository's top
    commit: Commit
    base: str | None  # the folder that the mention starts at, or None if it gives only an end


class LostPaths:
    def __init__(self, past: Past, present: Present) -> None:
        self._past = past
        self._present = present
        self._renames: dict[str, dict[str, str]] = {}

    @cached_property
    def _deletions(self) -> dict[str, Commit]:
        """For each file and folder, the newest commit that deleted it or something in it."""
        newest: dict[str, Commit] = {}
        for commit in self._past.commits:
            for change in commit.changes:
                if not change.new_blob and change.path not in newest:
                    for path in (change.path, *folders_of(change.path)):
                        newest.setdefault(path, commit)
        return newest

    @cached_property
    def _deleted(self) -> PathIndex:
        return PathIndex(self._deletions)

    @cached_property
    def _arrivals(self) -> dict[str, int]:
        """For each file and folder, when it was first added."""
        oldest: dict[str, int] = {}
        for commit in reversed(self._past.commits):
            for change in commit.changes:
                if not change.old_blob and change.path not in oldest:
                    for path in (change.path, *folders_of(change.path)):
                        oldest.setdefault(path, commit.time)
        return oldest

    def readings(self, mention: Mention, note: Path) -> list[tuple[str, str]]:
        """Return the whole paths that a mention may mean, each with the folder it starts at."""
        top, key = self._past.top, mention.key
        if key.startswith(("/", "~/")) or key[1:3] == ":/":
            whole = typed_path(key)
            return [(whole.relative_to(top).as_posix(), "")] if whole.is_relative_to(top) else []
        bases = [""]
        if note.parent != top and note.is_relative_to(top):
            own = note.parent.relative_to(top).as_posix()
            bases = [own, ""] if mention.is_link else ["", own]
        return [(posixpath.normpath(posixpath.join(base, key)), base) for base in bases]

    def find(self, mention: Mention, note: Path, written: float) -> LostPath | None:
        """Return what a mention meant, if the repository had that and has no such thing now."""
        ending = mention.key.strip("/")
        readings = self.readings(mention, note)
        exact = [(path, base) for path, base in readings if path in self._deletions]
        partial = self._deleted.ending_in(ending) if readings else []
        if not exact and not partial:
            return None
        if any(self._present.has_path(path) for path, _ in readings):
            return None
        alike = self._present.index.ending_in(ending)
        if exact:
            path, base = exact[0]
            # `src/app.ts` may have meant a package's own all along, and a bare name any namesake.
            before = min(written, self._deletions[path].time)
            was_there = any(self._arrivals.get(other, 0) < before for other in alike)
            if alike and ("/" not in mention.key or mention.line.is_in_a_tree or was_there):
                return None
            return LostPath(path, self._deletions[path], base)
        if alike or any(map(self._present.has_path, partial)):
            return None
        path = max(partial, key=lambda path: self._deletions[path].time)
        return LostPath(path, self._deletions[path], None)

    def is_folder(self, lost: LostPath) -> bool:
        return all(change.path != lost.path for change in lost.commit.changes)

    def read_renames(self, lost: list[LostPath]) -> None:
        """Ask git about many commits at once, ahead of `moved_to`."""
        if unread := sorted({each.commit.id for each in lost} - self._renames.keys()):
            self._renames |= self._past.renames(unread)

    def moved_to(self, lost: LostPath) -> str | None:
        """Return where git shows that a file or folder is now, through any number of renames."""
        for _ in range(_MAX_MOVES):
            self.read_renames([lost])
            path = self._next_name(lost)
            if path is None or path in self._present.index.paths:
                return path
            if path not in self._deletions:
                return None
            lost = LostPath(path, self._deletions[path], "")
        return None

    def namesake(self, lost: LostPath) -> str | None:
        """Return the one file of the same name that exists now. It may be another file."""
        same_name = self._present.index.ending_in(lost.path.rpartition("/")[2])
        return same_name[0] if len(same_name) == 1 else None

    def _next_name(self, lost: LostPath) -> str | None:
        renames = self._renames[lost.commit.id]
        # Git pairs any two empty files, and that shows nothing.
        deleted = [
            change.path
            for change in lost.commit.changes
            if f"{change.path}/".startswith(f"{lost.path}/")
            and not change.new_blob
            and not change.old_blob.startswith(_EMPTY_BLOBS)
        ]
        places: Counter[str] = Counter()
        for path in deleted:
            inside = path.removeprefix(lost.path)
            if path in renames and renames[path].endswith(inside):
                places[renames[path].removesuffix(inside)] += 1
        # A folder that was split up has no one new name.
        if len(places) != 1 or places.total() * 2 <= len(deleted):
            return None
        (place,) = places
        # Nor has an inbox, whose files were filed in a folder that was there already.
        was_there = self._arrivals.get(place, lost.commit.time) < lost.commit.time
        has_other_name = posixpath.basename(place) != posixpath.basename(lost.path)
        if self.is_folder(lost) and was_there and has_other_name:
            return None
        return place or None


def respelled(mention: Mention, lost: LostPath, new_path: str) -> str | None:
    """Return a path's new name in the style of the mention, or None if it is not one plain path."""
    written = mention.written
    if any(sign in written for sign in "*{\\") or (" " in new_path and not mention.is_marked):
        return None
    slash = "/" if written.endswith("/") else ""
    if written.startswith(("/", "~/")):
        return written.rstrip("/").removesuffix(lost.path) + new_path + slash
    if lost.base:
        new_path = os.path.relpath(new_path, lost.base).replace(os.sep, "/")
    elif "/" not in written and posixpath.dirname(new_path) == posixpath.dirname(lost.path):
        new_path = posixpath.basename(new_path)
    if mention.is_link:
        new_path = new_path.replace(" ", "%20")
    if lost.base is not None and not new_path.startswith("../"):
        new_path = (
            written[: len(written) - len(written.removeprefix("@").removeprefix("./"))] + new_path
        )
    return new_path + slash
