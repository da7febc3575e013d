"""Maps a path as it was typed, or as the disk lists it, to the spelling that git already has.

macOS and Windows open `todo.md` when asked for `Todo.md`, and macOS also ignores whether `é` is
one character or two. Git stores exact bytes, so it would publish each spelling as its own file.
"""

import unicodedata
from collections.abc import Callable, Iterable

# Gives one key to all the spellings that name one file.
Fold = Callable[[str], str]


def composed(path: str) -> str:
    return unicodedata.normalize("NFC", path)


class PathSpelling:
    """Knows how some files, and the folders above them, are spelled."""

    def __init__(self, fold: Fold | None, paths: Iterable[str] = ()) -> None:
        self._fold = fold
        self._exact: set[str] = set()
        self._by_key: dict[str, str] = {}
        for path in paths:
            self.add(path)

    def add(self, path: str) -> None:
        while self._fold and path and path not in self._exact:
            self._exact.add(path)
            self._by_key.setdefault(self._fold(path), path)
            path = path.rpartition("/")[0]

    def knows(self, path: str) -> bool:
        """Tell whether a file or folder has this path, in any spelling."""
        return self.of(path) in self._exact

    def of(self, path: str) -> str:
        """Return the known spelling of a path. A new file keeps its name, in a known folder."""
        if self._fold is None or path in self._exact:
            return path
        if known := self._by_key.get(self._fold(path)):
            return known
        folder, _, name = path.rpartition("/")
        return f"{self.of(folder)}/{name}" if folder else name
