"""What a run of the write path did, and what it left."""

from collections.abc import Callable
from dataclasses import dataclass, field

from vaultkit.core.base.results import WriteResult
from vaultkit.core.git.change import Receipt
from vaultkit.core.git.draft import Draft

# Work that is planned under the lock and never queued, because it can be planned again.
# It fills the draft and returns the commit message. It may be called more than once.
Job = Callable[[Draft], str]


@dataclass
class Outcome:
    """Filled in by each step of a write or a dry run, and then returned to the command."""

    receipt: Receipt = field(default_factory=Receipt)  # for the caller's own change
    head: str | None = None  # the last commit that this run made or merged
    changed: list[str] = field(default_factory=list)
    pulled: list[str] = field(default_factory=list)
    landed: bool = False  # the caller's change and jobs are committed and in the checkout
    change_landed: bool = False  # the caller's change is, whatever became of the jobs
    pushed: bool = False
    push_failed: bool = False
    left_over: bool = False  # somebody else's queued change, or incoming commits, must wait
    warnings: list[str] = field(default_factory=list)
    dry_run: bool = False

    @property
    def names(self) -> dict[str, str]:
        """Map each path that the caller's change added to the path that it was given."""
        return self.receipt.names

    @property
    def result(self) -> WriteResult:
        """The part of the outcome that a command reports."""
        receipt, landed = self.receipt, self.landed or self.change_landed
        return WriteResult(
            commit=receipt.commit or (self.head if landed else None),
            landed=landed,
            pushed=self.pushed and landed,
            finished=self.dry_run or (self.landed and receipt.is_whole and not self.push_failed),
            changed=tuple(dict.fromkeys(receipt.changed + self.changed)),
            pulled=tuple(dict.fromkeys(self.pulled)),
            warnings=tuple(dict.fromkeys(receipt.warnings + self.warnings)),
            dry_run=self.dry_run,
        )
