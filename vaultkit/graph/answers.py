"""Keeps the answers to slow questions from one run to the next."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

from vaultkit.graph.cache import Shelf

T = TypeVar("T")

# Past this many, the rest are worked out each time, which bounds the memory that they take.
MOST_KEPT = 20_000


class Answers:
    """A question is a plain value that holds all that its answer depends on, or a checksum of it.

    `version` must change with the code that answers.
    """

    def __init__(self, root: Path, name: str, version: int) -> None:
        self._shelf = Shelf(root, name)
        self._key = str(version)
        stored = self._shelf.read()
        self._before: dict[Hashable, Any] = stored.pop(self._key, {})
        self._other_versions = list(stored)
        self._now: dict[Hashable, Any] = {}

    def get(self, question: Hashable, work_out: Callable[[], T]) -> T:
        known = self._now if question in self._now else self._before
        answer: T = known[question] if question in known else work_out()
        if len(self._now) < MOST_KEPT:
            self._now[question] = answer
        return answer

    def save(self) -> None:
        """Store the answers that this run asked for, and forget the others."""
        if self._now != self._before:
            self._shelf.write({self._key: self._now}, remove=self._other_versions)
