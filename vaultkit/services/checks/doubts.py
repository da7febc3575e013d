"""What an agent is told about a passage that is false or due, wherever it meets the passage."""

from vaultkit.core.base.results.checks import Finding
from vaultkit.services.checks.scope import CheckScope

# Not a rule's code: `check` counts these passages in its coverage, and does not fail for them.
DUE = "due"


def changed_passages(scope: CheckScope) -> list[Finding]:
    """Return a finding for each passage whose text has changed since its review.

    Call it after `checks.run`. A replay that ran out of time there is not begun again.
    """
    message = "It is due for review: its present text was not verified."
    return [
        Finding(DUE, "warning", one.note, one.lines[0], None, message, "Run `vaultkit review`.")
        for one in vars(scope.verification).get("reviewed_notes", ())
        if one.stored and not one.is_read
    ]


def doubt_text(item: Finding) -> str:
    """Return a finding's message, with a false claim's correction first, where no cut takes it."""
    if item.code == "evidence-changed":
        return f"It is due for review. {item.message}"
    if item.code == "false-claim" and item.replacement:
        return f"The correction is “{item.replacement}”. {item.message}"
    return item.message
