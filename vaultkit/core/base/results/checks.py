"""What `check`, `fix`, `recheck`, `dismiss` and `report` return."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from vaultkit.core.base.results import ALREADY_MASKED, ONLY_IF_SET, WriteResult

Severity = Literal["error", "warning", "info"]


@dataclass(frozen=True, slots=True)
class Evidence:
    """The commit that proves a finding, and its day as YYYY-MM-DD."""

    commit: str
    date: str


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing to fix.

    `command` holds the vaultkit arguments that fix it, where some do. `replacement` is what `fix`
    would write in place of `target`. `title` heads a list of the findings with this code.
    """

    code: str
    severity: Severity
    path: str | None
    line: int | None
    target: str | None
    message: str
    fix: str
    command: tuple[str, ...] | None = None
    evidence: Evidence | None = field(default=None, metadata=ONLY_IF_SET)
    replacement: str | None = field(default=None, metadata=ONLY_IF_SET)
    title: str = field(default="", kw_only=True, metadata=ALREADY_MASKED)


@dataclass(frozen=True)
class CheckResult:
    """Findings, the most urgent first.

    `counts` has their number for each severity, and `warnings` says what could not be checked.
    """

    findings: tuple[Finding, ...]
    counts: dict[str, int]
    dismissed: int
    warnings: tuple[str, ...]

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    @property
    def ok(self) -> bool:
        """Whether there is no error and no warning among the findings."""
        return not (self.counts["error"] or self.counts["warning"])


@dataclass(frozen=True)
class Fixed:
    """One change that `fix` made. `before` and `after` are the text that changed on that line.

    A restored fact and a linked session have no line, and `after` says what was done.
    """

    code: str
    path: str
    line: int | None
    before: str
    after: str


@dataclass(frozen=True, kw_only=True)
class FixResult(WriteResult):
    """`left` still needs action. `kept` has local copies of the old texts that git lacks."""

    fixed: tuple[Fixed, ...]
    left: tuple[Finding, ...]
    kept: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class RecheckResult(WriteResult):
    """`path` names the fact as a finding does: from the vault's top, or else as `~/…`."""

    path: str


@dataclass(frozen=True, kw_only=True)
class DismissResult(WriteResult):
    code: str
    subject: str
    until: datetime.date | None


@dataclass(frozen=True)
class UnlinkedSession:
    """`reachable`: a chain of links leads here from the index. `command` is `fix` as arguments."""

    path: str
    date: datetime.date | None
    title: str
    linked_from: tuple[str, ...]
    reachable: bool
    fix: str
    command: tuple[str, ...]


@dataclass(frozen=True)
class ReportResult:
    """`text` is the report in its `format`, and `svg` its picture. `sessions` counts them all."""

    format: str
    text: str = field(metadata=ALREADY_MASKED)
    svg: str = field(metadata=ALREADY_MASKED)
    sessions: int
    unlinked: tuple[UnlinkedSession, ...]
    clusters: tuple[tuple[str, ...], ...]
    mirror: tuple[Finding, ...]
    output: Path | None
    dry_run: bool
    warnings: tuple[str, ...]
