"""The base of each merge: what one agent memory and its mirror last agreed on."""

from copy import copy
from dataclasses import dataclass, field
from typing import Any

from vaultkit.content.memory.record import UNKNOWN, SourceRecord
from vaultkit.core.base.text import encode
from vaultkit.core.git.draft import digest


@dataclass
class Base:
    """It is kept on this machine, and changes only once a write has taken effect."""

    folder: str = ""  # the memory folder that it describes
    stamp: str = ""  # of the vault's record, when this base was last known to fit it
    facts: dict[str, str] = field(default_factory=dict)  # name -> hash
    index: str | None = None  # MEMORY.md. Without it, a merge keeps every line of both sides
    lost_index: str = ""  # the last one, once the agent has lost it
    times: dict[str, list[int]] = field(default_factory=dict)  # name -> its mtime and ctime
    first_index_time: int = 0  # the mtime of the first MEMORY.md that it saw
    lost: set[str] = field(default_factory=set)  # facts that went by accident, and are owed
    asked: dict[str, str] = field(default_factory=dict)  # a missing fact -> why it is in doubt

    @classmethod
    def parse(cls, stored: object) -> "Base | None":
        """Return a base that can be changed without changing `stored`, or None if that is none."""
        if not isinstance(stored, dict) or stored.keys() != vars(cls()).keys():
            return None
        base = cls(**{key: copy(value) for key, value in stored.items()})
        base.lost = set(base.lost)
        return base

    def stored(self) -> dict[str, Any]:
        copies = {key: copy(value) for key, value in vars(self).items()}
        lost_index = self.lost_index if self.index is None else ""
        return copies | {"lost": sorted(self.lost), "lost_index": lost_index}

    @property
    def index_hash(self) -> str:
        return "" if self.index is None else digest(encode(self.index))

    def lose_index(self) -> None:
        """Note that the agent's next MEMORY.md is a fresh one, whose gaps delete nothing."""
        self.index, self.lost_index = None, self.index or self.lost_index

    def agree(self, name: str, version: str | None) -> None:
        """Note the text that the agent's next edit of a fact builds on, or that there is none."""
        if version is None:
            self.facts.pop(name, None)
            self.times.pop(name, None)
        else:
            self.facts[name] = version
        self.lost.discard(name)
        self.asked.pop(name, None)

    def owe(self, name: str, version: str = UNKNOWN) -> None:
        """Note that the agent should get a fact. A file that it makes under that name is new."""
        self.facts.setdefault(name, version)
        self.lost.add(name)
        self.asked.pop(name, None)

    def report_in(self, own: SourceRecord) -> None:
        """Put in this machine's record what the others need, and what would rebuild this base."""
        own.claims, own.lost, own.index_hash = dict(self.facts), sorted(self.lost), self.index_hash
