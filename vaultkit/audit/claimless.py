"""Remembers the texts in which a rule found no claim to test, so that it reads each only once."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from vaultkit.graph.cache import Shelf, code_version

_RULES = (
    *(
        f"audit/{name}.py"
        for name in ("claimless", "commands", "drift", "paths", "remotes", "wording")
    ),
    "admission/claims.py",
    "memory/fact.py",
    "memory/claude/locate.py",
)


@dataclass
class ClaimlessTexts:
    version: str
    from_last_run: set[bytes]
    from_this_run: set[bytes] = field(default_factory=set)

    def key(self, *parts: object) -> bytes:
        """Make a key from everything that the rule's answer depends on."""
        whole = "\0".join(map(str, (self.version, *parts))).encode(errors="surrogatepass")
        return hashlib.sha1(whole).digest()

    def has(self, key: bytes) -> bool:
        if key in self.from_last_run:
            self.from_this_run.add(key)
        return key in self.from_this_run

    def add(self, key: bytes) -> None:
        self.from_this_run.add(key)


@contextmanager
def claimless_texts(root: Path, rule: str) -> Iterator[ClaimlessTexts]:
    """Lend what is known of one rule. Only the texts that this run asks about are kept."""
    shelf = Shelf(root, f"claimless: {rule}")
    texts = ClaimlessTexts(str(code_version(*_RULES)), shelf.read().get("keys", set()))
    yield texts
    if texts.from_this_run != texts.from_last_run:
        shelf.write({"keys": texts.from_this_run})
