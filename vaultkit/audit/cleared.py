"""Remembers the texts in which a rule found nothing to look into, so that it reads each once."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from vaultkit.graph.cache import Shelf, code_version

_RULES = (
    *(f"audit/{name}.py" for name in ("cleared", "commands", "paths", "remotes", "wording")),
    "admission/claims.py",
    "memory/fact.py",
    "memory/locate.py",
)


@dataclass
class Cleared:
    salt: str
    before: set[bytes]
    now: set[bytes] = field(default_factory=set)

    def key(self, *parts: object) -> bytes:
        """`parts` is everything that the rule's answer depends on."""
        whole = "\0".join(map(str, (self.salt, *parts))).encode(errors="surrogatepass")
        return hashlib.sha1(whole).digest()

    def has(self, key: bytes) -> bool:
        if key in self.before:
            self.now.add(key)
        return key in self.now

    def add(self, key: bytes) -> None:
        self.now.add(key)


@contextmanager
def cleared_texts(root: Path, name: str) -> Iterator[Cleared]:
    shelf = Shelf(root, f"cleared: {name}")
    cleared = Cleared(str(code_version(*_RULES)), shelf.read().get("keys", set()))
    yield cleared
    if cleared.now != cleared.before:
        shelf.write({"keys": cleared.now})
