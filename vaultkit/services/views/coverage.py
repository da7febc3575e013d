"""Puts into words how much of some memory has been held against the code."""

from collections.abc import Mapping

from vaultkit.core.base.text import plural

_MEANINGS = {
    "verified": "verified",
    "false": "false",
    "due": "due for another reading",
    "unreviewed": "that nobody has reviewed",
    "uncheckable": "uncheckable",
}


def unread(coverage: Mapping[str, int]) -> int:
    """Count the passages that need a reader."""
    return coverage.get("unreviewed", 0) + coverage.get("due", 0)


def coverage_counts(coverage: Mapping[str, int]) -> str:
    """Give the number of passages, and how many are in each state."""
    counts = (f"{coverage[state]:,} {how}" for state, how in _MEANINGS.items() if coverage[state])
    return f"{plural(sum(coverage.values()), 'passage')}: {', '.join(counts)}"


def coverage_line(coverage: Mapping[str, int], review: str = "vaultkit review") -> str:
    """Return the counts with the command that raises them, or "" if there is no passage."""
    if not any(coverage.values()):
        return ""
    return f"Memory has {coverage_counts(coverage)}.{f' Run `{review}`.' * bool(unread(coverage))}"
