"""What a check reports."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "info"]

# Every code, with its usual severity.
SEVERITIES: dict[str, Severity] = {
    "unlinked-session": "error",
    "mirror-source-missing": "error",
    "mirror-withheld": "error",
    "unreadable-note": "error",
    "mirror-stale": "warning",
    "mirror-missing": "warning",
    "mirror-orphan": "warning",
    "mirror-silent": "warning",
    "mirror-conflict": "warning",
    "memory-behind": "warning",
    "memory-unindexed": "warning",
    "memory-dead-entry": "warning",
    "over-budget": "warning",
    "expired": "warning",
    "dead-path": "warning",
    "foreign-home": "warning",
    "wrong-remote": "warning",
    "missing-command": "warning",
    "superseded": "warning",
    "unpushed": "warning",
    "behind": "warning",
    "orphan": "info",
    "broken-link": "info",
    "broken-anchor": "info",
    "ambiguous-link": "info",
    "undated-session": "info",
    "bad-frontmatter": "info",
    "relative-date": "info",
    "graduate": "info",
}
MIRROR_HEALTH = {"memory-behind", *(code for code in SEVERITIES if code.startswith("mirror-"))}


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing to fix. `command` holds the vaultkit arguments that fix it, where some do."""

    code: str
    severity: Severity
    path: str | None
    line: int | None
    target: str | None
    message: str
    fix: str
    command: tuple[str, ...] | None = None


def finding(
    code: str,
    path: str | None,
    message: str,
    fix: str,
    *,
    line: int | None = None,
    target: str | None = None,
    severity: Severity | None = None,
    command: tuple[str, ...] | None = None,
) -> Finding:
    return Finding(code, severity or SEVERITIES[code], path, line, target, message, fix, command)
