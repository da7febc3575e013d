"""Words the work that only one machine has, for the brief and the overview."""

import datetime

from vaultkit.core.base.text import duration, plural


def amounts(branch: str, unpushed: int, uncommitted: int) -> str:
    """Write, for example, "2 unpushed commits and 1 uncommitted file on main"."""
    counts = {"unpushed commit": unpushed, "uncommitted file": uncommitted}
    held = " and ".join(plural(count, noun) for noun, count in counts.items() if count)
    return f"{held} on {branch or 'a detached HEAD'}"


def as_of(seen: datetime.datetime) -> str:
    seconds = (datetime.datetime.now(datetime.UTC) - seen).total_seconds()
    if seconds < -3_600:
        return f"as of {seen:%Y-%m-%d %H:%M} by its own clock"
    return f"as of {duration(seconds)} ago" if seconds >= 60 else "as of just now"
