"""The part of a project's cache in which this package keeps what it has worked out."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from vaultkit.graph.cache import Shelf, code_version


@cache
def _version() -> str:
    own = sorted(f"staleness/{path.name}" for path in Path(__file__).parent.glob("*.py"))
    others = ("gitsync/past.py", "gitsync/past_lines.py", "admission/claims.py", "memory/fact.py")
    return f"{code_version(*own, *others, 'notes/blocks.py'):08x} "


class Store:
    """A named map of plain values, from which those of another version of the rules are gone."""

    def __init__(self, project: Path, name: str) -> None:
        self._shelf = Shelf(project, f"staleness: {name}")
        self._outdated: list[str] = []
        self.values: dict[str, Any] = {}
        for key, value in self._shelf.read().items():
            if key.startswith(_version()):
                self.values[key.removeprefix(_version())] = value
            else:
                self._outdated.append(key)

    def save(self, values: dict[str, Any], remove: Iterable[str] = ()) -> None:
        changed = {key: value for key, value in values.items() if self.values.get(key) != value}
        removed = [_version() + key for key in remove if self.values.pop(key, None) is not None]
        self.values |= changed
        self._shelf.write(
            {_version() + key: value for key, value in changed.items()}, removed + self._outdated
        )
        self._outdated = []
