"""Every finding code, with its severity and the modules that look for it."""

import shlex
from typing import NamedTuple

from vaultkit.results.audit import Finding, Severity


class Code(NamedTuple):
    """A code's usual severity, and its families: the modules in `audit/` that may report it."""

    severity: Severity
    families: tuple[str, ...]


def _code(severity: Severity, *families: str) -> Code:
    return Code(severity, families)


# Findings of one severity are listed in this order.
CODES = {
    "secret-in-vault": _code("error", "secrets"),
    "unlinked-session": _code("error", "sessions"),
    "mirror-source-missing": _code("error", "mirror"),
    "mirror-withheld": _code("error", "mirror"),
    "unreadable-note": _code("error", "notes"),
    "not-checked": _code("warning", "secrets"),
    "memory-damaged": _code("warning", "mirror"),
    "mirror-stale": _code("warning", "mirror"),
    "mirror-missing": _code("warning", "mirror"),
    "mirror-orphan": _code("warning", "mirror"),
    "mirror-silent": _code("warning", "mirror"),
    "mirror-conflict": _code("warning", "mirror"),
    "memory-behind": _code("warning", "mirror"),
    "memory-retracted": _code("warning", "mirror"),
    "memory-unindexed": _code("warning", "memory"),
    "memory-dead-entry": _code("warning", "memory"),
    "over-budget": _code("warning", "memory"),
    "expired": _code("warning", "memory"),
    "stale-reference": _code("warning", "stale"),
    "stale-status": _code("warning", "stale"),
    "dead-path": _code("warning", "drift", "continuity"),
    "foreign-home": _code("warning", "drift", "continuity"),
    "wrong-remote": _code("warning", "drift", "continuity"),
    "missing-command": _code("warning", "drift", "continuity"),
    "superseded": _code("warning", "superseded"),
    "setup-broken": _code("warning", "setup"),
    "conflict-markers": _code("warning", "leftovers"),
    "sync-copy": _code("warning", "leftovers", "mirror", "continuity"),
    "name-clash": _code("warning", "names"),
    "incomplete-handoff": _code("warning", "continuity"),
    "unpushed": _code("warning", "git"),
    "behind": _code("warning", "git"),
    "needs-review": _code("info", "stale"),
    "orphan": _code("info", "links"),
    "broken-link": _code("info", "links", "continuity"),
    "broken-anchor": _code("info", "links"),
    "ambiguous-link": _code("info", "links"),
    "undated-session": _code("info", "sessions"),
    "bad-frontmatter": _code("info", "notes"),
    "relative-date": _code("info", "memory"),
    "graduate": _code("info", "mirror"),
}


def codes_of(*families: str) -> set[str]:
    """Return the codes that these families may report."""
    return {name for name, code in CODES.items() if set(code.families).intersection(families)}


MIRROR_HEALTH = {name for name in codes_of("mirror") if CODES[name].severity != "info"}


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
    """Make a finding, with its code's usual severity unless another is given."""
    return Finding(
        code, severity or CODES[code].severity, path, line, target, message, fix, command
    )


def run_text(*arguments: str) -> str:
    """Write a vaultkit command as a fix quotes it."""
    return f"`{shlex.join(('vaultkit', *arguments))}`"
