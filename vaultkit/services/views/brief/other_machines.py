"""The warning that opens a brief when another machine holds work on the project."""

import time

from vaultkit.content.handoffs.threads import QUIET_DAYS
from vaultkit.content.memory.record import WorkRecord
from vaultkit.core.base.text import some
from vaultkit.core.projects.subject import Subject
from vaultkit.services.views.brief.briefing import Briefing
from vaultkit.services.views.brief.history import WorkHistory
from vaultkit.services.views.stranded import amounts, as_of
from vaultkit.services.work.machines import as_known_here, seen_at, work_elsewhere

_MAX_LISTED = 3
_MAX_LINE = 700


def stranded_warnings(brief: Briefing, history: WorkHistory) -> list[str]:
    """Return one warning for each such machine. It reads the records, and no other repository."""
    mirror, project = history.mirror, history.project
    held: dict[str, list[WorkRecord]] = {}
    for machine, work in work_elsewhere(mirror.records, mirror.machine):
        if (work.unpushed or work.uncommitted) and _is_of(history, work):
            work = as_known_here(work, project)
            if work.unpushed or work.uncommitted:
                held.setdefault(machine, []).append(work)
    warnings = []
    for machine, all_work in held.items():
        recent = [work for work in all_work if not _is_set_aside(work)]
        if older := [work.branch for work in all_work if work not in recent]:
            brief.mention(
                f"{machine} also has unpushed commits on {some(older)}, over {QUIET_DAYS} days old."
            )
        if recent:
            warnings.append(brief.masker.line(_warning(machine, recent), _MAX_LINE))
    return warnings


def _is_of(history: WorkHistory, work: WorkRecord) -> bool:
    return history.project.owns(Subject.recorded("", [work.path], work.remote))


def _is_set_aside(work: WorkRecord) -> bool:
    return not work.is_checked_out and time.time() - work.committed > QUIET_DAYS * 86_400


def _warning(machine: str, held: list[WorkRecord]) -> str:
    listed = [amounts(work.branch, work.unpushed, work.uncommitted) for work in held]
    steps = "commit and push" if any(work.uncommitted for work in held) else "push"
    return (
        f"{machine} holds work on this project that is not here, {as_of(min(map(seen_at, held)))}: "
        f"{some(listed, _MAX_LISTED, '; ')}. Tell the user before you build on this checkout, so "
        f"that they can {steps} it there."
    )
