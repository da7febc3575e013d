"""Which file a link means, in Obsidian's order."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterable

from vaultkit.text import readable

_LAST = "\U0010ffff"
# The file that wins, then any that tie with it.
Winners = tuple[str, ...]


def fold(name: str) -> str:
    """A name as Obsidian compares it."""
    if name.isascii():
        return name.lower()
    spaced = readable(name).replace("\u00a0", " ").replace("\u202f", " ")
    return unicodedata.normalize("NFC", spaced).lower()


class Resolver:
    """Resolves link targets among vault paths. A look-up stays quick when many share a name."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._named: dict[str, list[tuple[str, str]]] = {}
        for path in paths:
            folded = fold(path)
            self._named.setdefault(folded.rpartition("/")[2], []).append((folded, path))
        self._backwards: dict[str, list[tuple[str, str]]] = {}
        self._endings: dict[str, list[tuple[str, str]]] = {}
        self._shortest: dict[tuple[str, str], Winners] = {}
        self._anywhere: dict[str, Winners] = {}

    def resolve(self, target: str, source: str) -> str | None:
        """The file that `target` (without its subpath) means in the note `source`."""
        winners = self.winners(target, source)
        return winners[0] if winners else None

    def winners(self, target: str, source: str) -> Winners:
        """Several, when Obsidian would choose by the order in which it loaded them."""
        if (known := self._anywhere.get(target)) is not None:
            return known
        if not target:
            return (source,)
        wanted = fold(target)
        name = wanted.rpartition("/")[2]
        if "." not in name or name not in self._named:
            wanted, name = f"{wanted}.md", f"{name}.md"
        candidates = self._named.get(name, ())
        if not candidates or (wanted == name and len(candidates) == 1):
            known = self._anywhere[target] = tuple(path for _, path in candidates)
            return known
        folder = fold(source.rpartition("/")[0])
        if wanted.startswith(("./", "../")):
            return self._exactly(_joined(folder, wanted), name)
        exact = self._exactly(wanted.removeprefix("/"), name)
        if exact or wanted.startswith("/"):
            return exact
        return self._best(wanted, name, folder) or self._best(wanted, name, "")

    def _ending_in(self, wanted: str, name: str) -> list[tuple[str, str]]:
        if wanted not in self._endings:
            if name not in self._backwards:
                self._backwards[name] = sorted((f[::-1], path) for f, path in self._named[name])
            found = _starting_with(self._backwards[name], wanted[::-1])
            self._endings[wanted] = sorted((folded[::-1], path) for folded, path in found)
        return self._endings[wanted]

    def _exactly(self, wanted: str, name: str) -> Winners:
        found = self._ending_in(wanted, name)
        alike = found[bisect_left(found, (wanted,)) : bisect_left(found, (wanted, _LAST))]
        return tuple(path for _, path in alike)

    def _best(self, wanted: str, name: str, folder: str) -> Winners:
        if (wanted, folder) not in self._shortest:
            near = _starting_with(self._ending_in(wanted, name), folder)
            # JavaScript counts UTF-16 units.
            sizes = [len(folded.encode("utf-16-le")) for folded, _ in near]
            least = min(sizes, default=0)
            self._shortest[wanted, folder] = tuple(
                path for (_, path), size in zip(near, sizes, strict=True) if size == least
            )
        return self._shortest[wanted, folder]


def _starting_with(pairs: list[tuple[str, str]], prefix: str) -> list[tuple[str, str]]:
    return pairs[bisect_left(pairs, (prefix,)) : bisect_left(pairs, (prefix + _LAST,))]


def _joined(folder: str, relative: str) -> str:
    rest = relative.removeprefix("./")
    while rest.startswith("../"):
        rest, folder = rest[3:], folder.rpartition("/")[0]
    return f"{folder}/{rest}" if folder else rest
