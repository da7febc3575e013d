"""Where the work is: the other machines' records, held against what git knows here."""

import datetime
from collections.abc import Iterator
from contextlib import suppress

from vaultkit.content.memory.record import Records, WorkRecord
from vaultkit.core.git import reader
from vaultkit.core.git.project import ProjectRepo
from vaultkit.core.git.runner import GitError
from vaultkit.core.git.work import count_unpushed
from vaultkit.core.projects.project import Project


def work_elsewhere(records: Records, own: str) -> Iterator[tuple[str, WorkRecord]]:
    """Yield each other machine's name with each of its checkouts, whose `seen` is filled in."""
    for machine, record in records.readable.items():
        for one in record.work if machine != own else ():
            yield machine, one if one.seen else one._replace(seen=record.work_seen)


def unread_records(records: Records, own: str) -> list[str]:
    """Warn of each other machine whose work is unknown, since its record cannot be read."""
    causes = dict.fromkeys(records.damaged, "Its record is damaged. Run `vaultkit sync` there.")
    causes |= {machine: str(error) for machine, error in records.too_new.items()}
    return [f"The work on {name} is unknown. {why}" for name, why in causes.items() if name != own]


def seen_at(work: WorkRecord) -> datetime.datetime:
    return datetime.datetime.fromisoformat(work.seen)


def as_known_here(work: WorkRecord, project: Project | None) -> WorkRecord:
    """Correct another machine's count, where a fetch here proves that it has pushed since."""
    info = project.repo if project and work.unpushed else None
    if info is None or info.problem:
        return work
    repo = ProjectRepo(info.root, info.git_dir, info.common_dir, "")
    with suppress(GitError):
        if repo.known_commits([work.commit]):
            left = count_unpushed(repo.git, reader.branches(repo.git), work.branch, work.commit)
            return work._replace(unpushed=min(left, work.unpushed))
    return work
