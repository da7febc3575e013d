"""Findings at a terminal: what needs action first, the rest counted, on one screen."""

from typing import TYPE_CHECKING

from vaultkit.cli.output import say
from vaultkit.text import one_line, plural

if TYPE_CHECKING:
    from vaultkit.audit.finding import Finding
    from vaultkit.workflows.check import CheckResult

# Each takes two lines.
SCREEN_FINDINGS = 8
_COLORS = {"error": "red", "warning": "yellow"}


def show_findings(result: "CheckResult", *, in_full: bool) -> None:
    shown = result.findings if in_full else _screenful(result.findings)
    for item in shown:
        place = ":".join(str(part) for part in (item.path, item.line) if part)
        words = f"{item.severity} {item.code}: {item.message}"
        say(one_line(f"{place}: {words}" if place else words), color=_COLORS.get(item.severity))
        say(f"  fix: {item.fix}")
    if shown:
        say()
    if len(shown) < len(result.findings):
        _count_the_rest(result.findings, {id(item) for item in shown})
    errors, warnings, infos = (result.counts[level] for level in ("error", "warning", "info"))
    totals = f"{plural(errors, 'error')}, {plural(warnings, 'warning')}, {infos:,} info"
    totals += f", {result.dismissed:,} dismissed." if result.dismissed else "."
    say(f"Nothing needs action: {totals}" if result.ok else totals)


def _screenful(findings: "tuple[Finding, ...]") -> "list[Finding]":
    """Take from each code in turn, so that forty of one kind do not hide the one of another."""
    turns: dict[str, int] = {}
    queue = []
    for position, item in enumerate(findings):
        if item.severity != "info":
            turns[item.code] = turns.get(item.code, 0) + 1
            queue.append((turns[item.code], position))
    return [
        findings[p] for p in sorted(position for _, position in sorted(queue)[:SCREEN_FINDINGS])
    ]


def _count_the_rest(findings: "tuple[Finding, ...]", shown: set[int]) -> None:
    urgent: dict[str, int] = {}
    minor: dict[str, int] = {}
    for item in findings:
        if id(item) not in shown:
            counts = minor if item.severity == "info" else urgent
            counts[item.code] = counts.get(item.code, 0) + 1
    for label, counts in (("Also to fix", urgent), ("For information", minor)):
        if counts:
            say(f"{label}: {', '.join(f'{n:,} {code}' for code, n in counts.items())}.")
    say(f"List them with `vaultkit check --only {next(iter(urgent or minor))}`, or with --all.")
