"""`decisions`: lists the proposals that wait for a human."""

from pathlib import Path

from vaultkit.content.handoffs import decision
from vaultkit.content.handoffs.decision import (
    read_proposals,
)
from vaultkit.content.handoffs.layout import open_continuity, reported
from vaultkit.core.base.results.handoffs import Proposals
from vaultkit.core.context import Context


def decisions(vault: Path) -> Proposals:
    """The proposals that wait for a human, oldest first."""
    context = Context.load(vault)
    drive = open_continuity(context)
    found = tuple(
        decision.proposal_from(note, reported(context, drive.root / path))
        for path, (note, _) in read_proposals(drive).items()
    )
    return Proposals(found, tuple(drive.warnings()))
