"""Words the work that only one machine has, and warns of it at the start of a brief."""

import datetime
import time
from collections.abc import Iterator
from contextlib import suppress

from vaultkit.content.handoffs.threads import QUIET_DAYS
from vaultkit.content.memory.record import WorkRecord
from vaultkit.core.base.text import counted, duration, some
from vaultkit.core.git.reader import MAIN_BRANCHES
from vaultkit.core.git.runner import GitError
from vaultkit.core.projects.project import Project
from vaultkit.core.projects.subject import Subject
from vaultkit.services.views.brief.below import lies_below
from vaultkit.services.views.brief.briefing import Briefing
from vaultkit.services.views.brief.history import WorkHistory
from vaultkit.services.work.machines import as_known_here, seen_at, work_elsewhere

_MAX_LISTED = 3
_MAX_PROJECTS = 12
_MAX_LINE = 700


def stranded_warnings(brief: Briefing, history: WorkHistory) -> list[str]:
    """Warn of each machine's work on this project, and on those below the brief's folder.

    It reads the machines' records, and asks git only about this project.
    """
    mirror, project = history.mirror, history.project
    own: dict[str, list[WorkRecord]] = {}
    below: dict[str, list[tuple[str, WorkRecord]]] = {}
    pushed: list[tuple[str, WorkRecord]] = []
    for machine, work in work_elsewhere(mirror.records, mirror.machine):
        is_near = _holds_any(work) or work.remote in project.remotes
        if is_near and project.owns(Subject.recorded("", [work.path], work.remote)):
            if _holds_any(work := as_known_here(work, project)):
                own.setdefault(machine, []).append(work)
            if work.commit and work.is_pushed and work.remote in history.here.remotes:
                pushed.append((machine, work))
        elif _holds_any(work) and not _is_set_aside(work):
            other = _project_of(history, work)
            if lies_below(history, other):
                below.setdefault(machine, []).append((other.title, work))
    warnings = []
    for machine, held in own.items():
        if older := [work.branch for work in held if _is_set_aside(work)]:
            brief.mention(
                f"{machine} also has unpushed commits on {some(older)}, over {QUIET_DAYS} days old."
            )
        if recent := [work for work in held if not _is_set_aside(work)]:
            warnings.append(_of_this_project(machine, recent, project))
    warnings += _unfetched(history, pushed)
    warnings += (_of_those_below(machine, held) for machine, held in below.items())
    return [brief.masker.line(warning, _MAX_LINE) for warning in dict.fromkeys(warnings)]


def amounts(branch: str, unpushed: int, uncommitted: int) -> str:
    """Write, for example, "2 unpushed commits and 1 uncommitted file on main"."""
    held = " and ".join(counted({"unpushed commit": unpushed, "uncommitted file": uncommitted}))
    return f"{held} on {branch or 'a detached HEAD'}"


def as_of(seen: datetime.datetime) -> str:
    seconds = (datetime.datetime.now(datetime.UTC) - seen).total_seconds()
    if seconds < -3_600:
        return f"as of {seen:%Y-%m-%d %H:%M} by its own clock"
    return f"as of {duration(seconds)} ago" if seconds >= 60 else "as of just now"


def _holds_any(work: WorkRecord) -> bool:
    return bool(work.unpushed) or work.uncommitted > work.logs


def _is_set_aside(work: WorkRecord) -> bool:
    return not work.is_checked_out and time.time() - work.committed > QUIET_DAYS * 86_400


def _project_of(history: WorkHistory, work: WorkRecord) -> Project:
    """Return the project's checkout on this machine, or else the project as it was recorded."""
    here = (place.checkout for place in history.places if work.remote in place.remotes)
    return next(filter(None, here), None) or Project.recorded(work.path, work.remote)


def _unfetched(history: WorkHistory, pushed: list[tuple[str, WorkRecord]]) -> Iterator[str]:
    """Say that another machine has commits from the remote that this clone has never fetched."""
    repo, branches = history.checkout, (history.branch, *MAIN_BRANCHES)
    recorded_here = {work.commit for work in history.mirror.ownership.record.work}
    for machine, work in (one for one in pushed if one[1].branch in branches):
        # What a later fetch did not bring was rewritten, or is older than a shallow clone.
        if not repo or repo.has_fetched_after(seen_at(work).timestamp() + 1):
            continue
        with suppress(GitError):
            if work.commit not in recorded_here and not repo.known_commits([work.commit]):
                yield (
                    f"{machine} has pushed or pulled commits on {work.branch} that this checkout "
                    f"lacks, {as_of(seen_at(work))}. Run `git fetch` and take them in before you "
                    "build on it. They may have overtaken the notes below."
                )


def _of_this_project(machine: str, held: list[WorkRecord], project: Project) -> str:
    listed = [
        amounts(work.branch, work.unpushed, work.uncommitted)
        # A name may stand for several repositories.
        + (f" in {work.worktree or work.path}" if project.is_named or work.worktree else "")
        for work in held
    ]
    steps = "commit and push" if any(work.uncommitted for work in held) else "push"
    return (
        f"{machine} holds work on this project that is not here, {as_of(min(map(seen_at, held)))}: "
        f"{some(listed, _MAX_LISTED, '; ')}. Tell the user before you build on this checkout, so "
        f"that they can {steps} it there."
    )


def _of_those_below(machine: str, held: list[tuple[str, WorkRecord]]) -> str:
    titles = list(dict.fromkeys(title for title, _ in held))
    seen = min(seen_at(work) for _, work in held)
    return (
        f"{machine} holds unpushed or uncommitted work, {as_of(seen)}, on "
        f"{some(titles, _MAX_PROJECTS)}. `vaultkit overview` says how much."
    )
