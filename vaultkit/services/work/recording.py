"""Chooses what this machine's record says of its repositories: counts, and no file's text."""

import datetime
from collections.abc import Iterator
from functools import cache, partial

from vaultkit.content.handoffs.journal import ASK, NOTES
from vaultkit.content.memory.record import WorkReading, WorkRecord
from vaultkit.core.base.files import home_relative
from vaultkit.core.context import Context
from vaultkit.core.secrets.masker import Masker
from vaultkit.services.work.machines import own_work
from vaultkit.services.work.repositories import (
    Progress,
    Repository,
    known_repositories,
    read_repositories,
)


def read_for_record(
    context: Context, progress: Progress | None = None
) -> tuple[WorkReading, list[str]]:
    """Return the state of the accepted projects, and a warning for each that cannot be read.

    Such a project keeps what the record has of it.
    """
    seen = now().isoformat()
    known = known_repositories(context) if context.consent.projects else []
    earlier = cache(partial(own_work, context))  # needed only where a repository has a problem
    wanted = (
        one
        for one in known
        if context.accepts(one) or (one.problem and any(w.path == one.path for w in earlier()))
    )
    repositories = read_repositories(wanted, progress)
    with Masker(context.root) as masker:
        work = [
            one._replace(branch=masker.text(one.branch), worktree=masker.text(one.worktree))
            for repository in repositories
            for one in work_records(repository)
        ]
    unread = {one.project.path for one in repositories if one.problem}
    work += (one for path in unread for one in earlier() if one.path == path)
    work.sort(key=lambda one: one.path)
    return WorkReading(work, seen), [text for one in repositories for text in unread_warnings(one)]


def work_records(repository: Repository) -> Iterator[WorkRecord]:
    project = repository.project
    for one in repository.work:
        yield WorkRecord(
            path=project.path,
            remote=project.remote,
            worktree="" if one.checkout == project.root else home_relative(one.checkout),
            branch=one.branch,
            is_checked_out=one.is_checked_out,
            unpushed=one.unpushed,
            is_counted=not one.problem,
            is_kept_local=one.is_kept_local,
            uncommitted=one.uncommitted,
            logs=sum(path.rpartition("/")[2] in (ASK, NOTES) for path in one.changed),
            commit=one.commit,
            committed=one.committed,
        )


def unread_warnings(repository: Repository) -> Iterator[str]:
    path = repository.project.path
    for problem in filter(None, (repository.problem, *(one.problem for one in repository.work))):
        yield f"Whether {path} holds unpushed work is unknown: {problem.rstrip('.')}."


def now() -> datetime.datetime:
    return datetime.datetime.now().astimezone().replace(microsecond=0)
