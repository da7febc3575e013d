"""What a run of the write path did, and what it left."""

from collections.abc import Callable
from dataclasses import dataclass, field

from vaultkit.gitsync.change import Receipt
from vaultkit.gitsync.draft import Draft

# Work that is planned under the lock and never queued, because it can be planned again.
# It fills the draft and returns the commit message. It may be called more than once.
Job = Callable[[Draft], str]


@dataclass
class Outcome:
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
