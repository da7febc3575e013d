"""Findings at a terminal: what needs action first, the rest counted, on one screen."""

import shutil
import sys
from typing import TYPE_CHECKING

from vaultkit.cli.output import say
from vaultkit.text import one_line, plural

if TYPE_CHECKING:
    from vaultkit.audit.finding import Finding
    from vaultkit.workflows.check import CheckResult

# Kept free for the counts and the next prompt.
SUMMARY_ROWS = 8
_COLORS = {"error": "red", "warning": "yellow"}


def show_findings(result: "CheckResult", *, in_full: bool) -> None:
    shown = result.findings if in_full else _screenful(result.findings)
    for item in shown:
        problem, fix = _lines(item)
        say(problem, color=_COLORS.get(item.severity))
        say(fix)
    if shown:
        say()
    if len(shown) < len(result.findings):
        _count_the_rest(result.findings, {id(item) for item in shown})
    errors, warnings, infos = (result.counts[level] for level in ("error", "warning", "info"))
    totals = f"{plural(errors, 'error')}, {plural(warnings, 'warning')}, {infos:,} info"
    totals += f", {result.dismissed:,} dismissed." if result.dismissed else "."
    say(f"Nothing needs action: {totals}" if result.ok else totals)


def _lines(item: "Finding") -> tuple[str, str]:
    place = ":".join(str(part) for part in (item.path, item.line) if part)
    words = f"{item.severity} {item.code}: {item.message}"
    return one_line(f"{place}: {words}" if place else words), f"  fix: {item.fix}"


def _screenful(findings: "tuple[Finding, ...]") -> "list[Finding]":
    """Take from each code in turn, so that forty of one kind do not hide the one of another."""
    turns: dict[str, int] = {}
    queue = []
    for position, item in enumerate(findings):
        if item.severity != "info":
            turns[item.code] = turns.get(item.code, 0) + 1
            queue.append((turns[item.code], position))
    columns, rows = shutil.get_terminal_size((sys.maxsize, 24))
    rows -= SUMMARY_ROWS
    chosen: list[int] = []
    for _, position in sorted(queue):
        rows -= sum(1 + (len(line) - 1) // columns for line in _lines(findings[position]))
        if rows < 0 and chosen:
            break
        chosen.append(position)
    return [findings[position] for position in sorted(chosen)]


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
