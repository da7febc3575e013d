"""Folds one file's many warnings of one kind into a single one, for text that people read."""

from collections.abc import Iterable
from dataclasses import replace

from vaultkit.core.base.results.checks import Finding
from vaultkit.services.checks.finding import rules_in

_MOST_UNFOLDED = 3


def folded(findings: Iterable[Finding], check_command: str = "vaultkit check") -> list[Finding]:
    """Return the findings, with the folded ones last.

    An error or a reason not to trust a fact is never folded, since each needs its own correction.
    """
    never, groups = rules_in("notes"), dict[object, list[Finding]]()
    listed = list(findings)
    for item in listed:
        if item.path and item.severity != "error" and item.code not in never:
            groups.setdefault((item.code, item.path), []).append(item)
    many = [group for group in groups.values() if len(group) > _MOST_UNFOLDED]
    hidden = {id(item) for group in many for item in group}
    kept = [item for item in listed if id(item) not in hidden]
    for first, *rest in many:
        message = (
            f"{len(rest) + 1:,} like this one: {first.message} "
            f"`{check_command} --only {first.code}` lists them."
        )
        kept.append(replace(first, line=None, target=None, message=message, fix="", command=None))
    return kept
