"""Chooses what this machine's record says of its repositories: counts, and no file's text."""

import datetime
from collections.abc import Iterator
from pathlib import Path

from vaultkit.content.handoffs.journal import ASK, NOTES
from vaultkit.content.memory.record import WorkReading, WorkRecord, read_records
from vaultkit.core.base.files import home_relative, map_with_timeout, typed_path
from vaultkit.core.context import Context
from vaultkit.core.git.draft import Draft
from vaultkit.core.git.info import repo_info
from vaultkit.core.secrets.masker import Masker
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

    Such a project keeps what the record has of it, and so does one on an absent disk.
    """
    seen = now().isoformat()
    known = known_repositories(context) if context.consent.projects else []
    repositories = read_repositories(filter(context.accepts, known), progress)
    with Masker(context.root) as masker:
        work = [
            one._replace(branch=masker.text(one.branch), worktree=masker.text(one.worktree))
            for repository in repositories
            for one in work_records(repository)
        ]
    unread = {one.project.path: one.problem for one in repositories if one.problem}
    if earlier := read_records(Draft(context.root)).readable.get(context.machine.name):
        lost = {one.path for one in earlier.work} - {project.path for project in known}
        gone = map_with_timeout(_is_gone, lost)
        kept = {*unread, *(path for path in lost if not gone.get(path))}
        work += (
            one._replace(seen=one.seen or earlier.work_seen)
            for one in earlier.work
            if one.path in kept
        )
    work.sort(key=lambda one: one.path)
    return WorkReading(work, seen), [unread_warning(*item) for item in unread.items()]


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
            uncommitted=one.uncommitted,
            logs=sum(path.rpartition("/")[2] in (ASK, NOTES) for path in one.changed),
            commit=one.commit,
            committed=one.committed,
        )


def unread_warning(path: str, problem: str) -> str:
    return f"Whether {path} holds unpushed work is unknown: {problem.rstrip('.')}."


def now() -> datetime.datetime:
    return datetime.datetime.now().astimezone().replace(microsecond=0)


def _is_gone(path: str) -> bool:
    """Say whether a repository was deleted or moved, and is not just on a disk that is away."""
    folder = typed_path(path)
    if folder.is_dir():
        info = repo_info(folder)
        return info is None or info.root != folder
    return folder.is_relative_to(Path.home()) or folder.parent.is_dir()
