"""`decisions`: lists the proposals that wait for a human."""

from pathlib import Path

from vaultkit.context import Context
from vaultkit.continuity import decision
from vaultkit.continuity.decision import (
    read_proposals,
)
from vaultkit.continuity.layout import open_continuity, reported
from vaultkit.results.continuity import Proposals


def decisions(vault: Path) -> Proposals:
    """The proposals that wait for a human, oldest first."""
    context = Context.load(vault)
    drive = open_continuity(context)
    found = tuple(
        decision.proposal_from(note, reported(context, drive.root / path))
        for path, (note, _) in read_proposals(drive).items()
    )
    return Proposals(found, tuple(drive.warnings()))
