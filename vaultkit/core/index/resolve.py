"""Finds the file that a link means, by Obsidian's rules."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress

from vaultkit.core.base.text import readable

_LAST_CHARACTER = "\U0010ffff"
# The file that wins, then any that tie with it.
Winners = tuple[str, ...]


def fold(name: str) -> str:
    """Return a name as Obsidian compares it."""
    if name.isascii():
        return name.lower()
    # With its UTF-8 mode switched off in an ASCII locale, Python lists names as escaped bytes.
    if not name.isprintable():
        with suppress(UnicodeError):
            name = name.encode(errors="surrogateescape").decode()
    spaced = readable(name).replace("\u00a0", " ").replace("\u202f", " ")
    return unicodedata.normalize("NFC", spaced).lower()


class Resolver:
    """Resolves link targets among vault paths. A look-up stays quick when many share a name."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_folded_path: dict[str, Winners] = {}
        for path in paths:
            folded = fold(path)
            self._by_folded_path[folded] = (*self._by_folded_path.get(folded, ()), path)
        # A name that only one file has, and the folded paths of each name that several share.
        self._unique: dict[str, Winners] = {}
        self._shared: dict[str, list[str]] = {}
        for folded, paths_alike in self._by_folded_path.items():
            name = folded.rpartition("/")[2]
            if name in self._unique:
                self._shared[name] = [fold(self._unique.pop(name)[0])]
            if name in self._shared:
                self._shared[name].append(folded)
            else:
                self._unique[name] = paths_alike
        self._backwards: dict[str, list[str]] = {}
        self._endings: dict[str, list[str]] = {}
        self._shortest: dict[tuple[str, str], Winners] = {}

    def resolve(self, target: str, source: str) -> str | None:
        """Return the file that `target` (without its subpath) means in the note `source`."""
        winners = self.winners(target, source)
        return winners[0] if winners else None

    def winners(self, target: str, source: str) -> Winners:
        """Return the files that `target` may mean. Among several, Obsidian takes any."""
        if not target:
            return (source,)
        wanted = fold(target)
        if "." not in wanted and (only := self._unique.get(f"{wanted}.md")):
            return only  # most links are the bare name of one note
        name = wanted.rpartition("/")[2]
        if "." not in name or (name not in self._unique and name not in self._shared):
            wanted, name = f"{wanted}.md", f"{name}.md"
        only = self._unique.get(name, ())
        if only and wanted == name:
            return only
        if wanted.startswith(("./", "../")):
            return self._by_folded_path.get(_joined(fold(source.rpartition("/")[0]), wanted), ())
        exact = self._by_folded_path.get(wanted.removeprefix("/"), ())
        if exact or wanted.startswith("/"):
            return exact
        if name not in self._shared:
            return only if only and fold(only[0]).endswith(wanted) else ()
        folder = fold(source.rpartition("/")[0])
        return self._best(wanted, name, folder) or self._best(wanted, name, "")

    def _ending_in(self, wanted: str, name: str) -> list[str]:
        """Return the folded paths that end in `wanted`, among those whose file is `name`."""
        if wanted not in self._endings:
            if name not in self._backwards:
                self._backwards[name] = sorted(folded[::-1] for folded in self._shared[name])
            found = _starting_with(self._backwards[name], wanted[::-1])
            self._endings[wanted] = sorted(backwards[::-1] for backwards in found)
        return self._endings[wanted]

    def _best(self, wanted: str, name: str, folder: str) -> Winners:
        """Return the shortest of the paths that start with `folder` and end in `wanted`."""
        if (wanted, folder) not in self._shortest:
            near = _starting_with(self._ending_in(wanted, name), folder)
            if not near:
                return ()
            # JavaScript counts UTF-16 units.
            sizes = [len(folded.encode("utf-16-le")) for folded in near]
            least = min(sizes)
            best = (folded for folded, size in zip(near, sizes, strict=True) if size == least)
            self._shortest[wanted, folder] = tuple(
                path for folded in best for path in self._by_folded_path[folded]
            )
        return self._shortest[wanted, folder]


def _starting_with(ordered: list[str], prefix: str) -> list[str]:
    return ordered[bisect_left(ordered, prefix) : bisect_left(ordered, prefix + _LAST_CHARACTER)]


def _joined(folder: str, relative: str) -> str:
    rest = relative.removeprefix("./")
    while rest.startswith("../"):
        rest, folder = rest[3:], folder.rpartition("/")[0]
    return f"{folder}/{rest}" if folder else rest
