"""The overview's repositories: this machine's as they are now, and the others' as recorded."""

import datetime
from contextlib import suppress
from dataclasses import replace

from vaultkit.content.memory.record import WorkRecord
from vaultkit.core.base.results.overview import RepositoryWork
from vaultkit.core.projects.identity import Sighting, SightingIndex
from vaultkit.core.projects.project import Project
from vaultkit.services.views.overview.projects import KnownProjects
from vaultkit.services.work.machines import (
    as_known_here,
    seen_at,
    unread_records,
    work_elsewhere,
)
from vaultkit.services.work.recording import now, unread_warnings, work_records
from vaultkit.services.work.repositories import Progress, known_repositories, read_repositories


def repositories_of(known: KnownProjects, progress: Progress | None = None) -> list[RepositoryWork]:
    """List every machine's checkouts and unpushed branches, with stranded work first."""
    context, records = known.survey.context, known.survey.standing.mirror.records
    own, seen = context.machine.name, now().isoformat()
    here = known_repositories(context)
    found = []
    for repository in read_repositories(here, progress):
        project = repository.project
        known.warnings += unread_warnings(repository)
        is_shared = context.accepts(project)
        for work in work_records(repository):
            row = _row(known.title_of(project), own, work._replace(seen=seen))
            found.append(replace(row, is_here=True, is_shared=is_shared))

    elsewhere = list(work_elsewhere(records, own))
    index = SightingIndex((Sighting(w.path, w.remote), n) for n, (_, w) in enumerate(elsewhere))
    # A mirrored project is also known by the paths and remotes that it has had.
    candidates = [*here, *(group.project for group in known.activity.projects)]
    owners = {n: project for project in reversed(candidates) for n in index.proved(project)}
    for number, (machine, work) in enumerate(elsewhere):
        owner = owners.get(number)
        title = known.title_of(owner or Project.recorded(work.path, work.remote))
        found.append(_row(title, machine, as_known_here(work, owner)))
    known.warnings += unread_records(records, own)
    rows = (
        one for one in found if one.is_checked_out or not (one.is_kept_local or one.unpushed == 0)
    )
    return sorted(rows, key=lambda one: (not one.is_stranded, one.is_here, not one.is_checked_out))


def _row(project: str, machine: str, work: WorkRecord) -> RepositoryWork:
    return RepositoryWork(
        project=project,
        machine=machine,
        branch=work.branch,
        unpushed=work.unpushed if work.is_counted and not work.is_kept_local else None,
        uncommitted=work.uncommitted,
        seen=seen_at(work),
        path=work.worktree or work.path,
        is_checked_out=work.is_checked_out,
        has_remote=bool(work.remote),
        is_kept_local=work.is_kept_local,
        committed=_committed_at(work),
    )


def _committed_at(work: WorkRecord) -> datetime.datetime | None:
    with suppress(OverflowError, OSError, ValueError):  # a record may hold any number
        if work.unpushed and work.committed:
            return datetime.datetime.fromtimestamp(work.committed).astimezone()
    return None
