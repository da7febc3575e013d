"""What gitsync is told about notes. It knows none of this itself."""

from dataclasses import dataclass, field
from typing import Protocol

from vaultkit.gitsync.change import Change, Receipt
from vaultkit.gitsync.draft import Draft


@dataclass(frozen=True)
class Clash:
    """A file that this machine and the remote both changed. None means no file."""

    path: str
    base: bytes | None
    ours: bytes | None
    theirs: bytes | None


@dataclass
class Settled:
    paths: set[str] = field(default_factory=set)
    renamed: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


class Rules(Protocol):
    def apply(self, change: Change, draft: Draft) -> Receipt:
        """Write a change into a draft. Doing it twice must change nothing more."""

    def admit(self, path: str, data: bytes) -> None:
        """Raise VaultkitError if these bytes may not be committed."""

    def is_shared(self, path: str) -> bool:
        """Whether incoming lines may be merged into this file while it has uncommitted edits."""

    def merge(self, path: str, base: bytes, ours: bytes, theirs: bytes) -> bytes | None: ...

    def settle(self, clashes: list[Clash], draft: Draft) -> Settled:
        """Write the outcome of the clashes that have a rule. Git merges the others, or stops."""
