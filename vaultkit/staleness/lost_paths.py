"""The files and folders that a repository had and has lost, and where they went."""

import posixpath
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vaultkit.files import typed_path
from vaultkit.gitsync.past import Past
from vaultkit.gitsync.reader import Commit
from vaultkit.staleness.mentions import Mention, is_absolute
from vaultkit.staleness.moves import Move, Moves
from vaultkit.staleness.present import PathIndex, Present


class LostPath(NamedTuple):
    path: str  # from the repository's top
    commit: Commit
    base: str | None  # the folder that the mention starts at, or None if it gives only an end
    is_folder: bool


class LostPaths:
    def __init__(self, past: Past, present: Present) -> None:
        self._past = past
        self._present = present
        self.moves = Moves(past, present)

    @cached_property
    def _deleted(self) -> PathIndex:
        return PathIndex(self.moves.deletions)

    def readings(self, mention: Mention, note: Path) -> list[tuple[str, str]]:
        """Return the whole paths that a mention may mean, each with the folder it starts at."""
        top, key = self._past.top, mention.key
        if is_absolute(key):
            whole = typed_path(key)
            return [(whole.relative_to(top).as_posix(), "")] if whole.is_relative_to(top) else []
        bases = [""]
        if note.parent != top and note.is_relative_to(top):
            own = note.parent.relative_to(top).as_posix()
            bases = [own, ""] if mention.is_link or mention.is_import else ["", own]
        return [(posixpath.normpath(posixpath.join(base, key)), base) for base in bases]

    def find(self, mention: Mention, note: Path, written: float) -> LostPath | None:
        """Return what a mention meant, if the repository had that and has no such thing now."""
        ending = mention.key.strip("/")
        readings = self.readings(mention, note)
        exact = [(path, base) for path, base in readings if path in self.moves.deletions]
        partial = self._deleted.ending_in(ending) if readings else []
        if not exact and not partial:
            return None
        if any(self._present.has_path(path) for path, _ in readings):
            return None
        alike = self._present.index.ending_in(ending)
        if exact:
            lost = self._lost(*exact[0])
            # `src/app.ts` may have meant a package's own all along, and a bare name any namesake.
            before, arrivals = min(written, lost.commit.time), self.moves.arrivals
            was_there = any(x not in arrivals or arrivals[x].time < before for x in alike)
            if alike and ("/" not in mention.key or mention.line.is_in_a_tree or was_there):
                return None
            return lost
        if alike or any(map(self._present.has_path, partial)):
            return None
        return max((self._lost(path, None) for path in partial), key=lambda x: x.commit.time)

    def move_of(self, mention: Mention, note: Path, lost: LostPath, since: float) -> Move | None:
        """Return where a lost path went, for a line that was written at some time after `since`.

        It is certain only if all that the mention may have meant went to the same place, and that
        place is in the working tree.
        """
        move = self.moves.follow(lost.path, since)
        if move is None or not move.is_certain:
            return move
        meanings = {path for path, _ in self.readings(mention, note)}
        if not (mention.is_link or mention.is_import):
            meanings.update(self._deleted.ending_in(mention.key.strip("/")))
        rivals = [
            self.moves.follow(path, since)
            for path in meanings & self.moves.deletions.keys() - {lost.path, move.path}
            if self.moves.deletions[path][0].commit.time >= since
        ]
        is_agreed = all(rival and rival.is_certain and rival.path == move.path for rival in rivals)
        return move._replace(is_certain=is_agreed and (self._past.top / move.path).exists())

    def namesake(self, lost: LostPath) -> str | None:
        """Return the one file of the same name that exists now. It may be another file."""
        same_name = self._present.index.ending_in(lost.path.rpartition("/")[2])
        return same_name[0] if len(same_name) == 1 else None

    def _lost(self, path: str, base: str | None) -> LostPath:
        commit = self.moves.deletions[path][0].commit
        return LostPath(path, commit, base, self.moves.is_folder(path))
