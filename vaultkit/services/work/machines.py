"""Where the work is: the other machines' records, held against what git knows here."""

import datetime
from collections.abc import Iterator
from contextlib import suppress

from vaultkit.content.memory.record import Record, Records, WorkRecord, parse_record, record_path
from vaultkit.core.context import Context
from vaultkit.core.git import reader
from vaultkit.core.git.draft import Draft
from vaultkit.core.git.project import ProjectRepo
from vaultkit.core.git.runner import GitError
from vaultkit.core.git.work import count_unpushed
from vaultkit.core.projects.project import Project


def work_in(record: Record) -> list[WorkRecord]:
    """Return a record's checkouts, each with the time at which it was `seen`."""
    return [one._replace(seen=one.seen or record.work_seen) for one in record.work]


def own_work(context: Context) -> list[WorkRecord]:
    """Return what this machine last recorded."""
    name = context.machine.name
    record = parse_record(name, Draft(context.root).read(record_path(name)) or b"")
    return work_in(record) if record else []


def work_elsewhere(records: Records, own: str) -> Iterator[tuple[str, WorkRecord]]:
    """Yield each other machine's name with each of its checkouts."""
    for machine, record in records.readable.items():
        for one in work_in(record) if machine != own else ():
            yield machine, one


def unread_records(records: Records, own: str) -> list[str]:
    """Warn of each other machine whose work is unknown, since its record does not give it."""
    causes = dict.fromkeys(records.damaged, "Its record is damaged. Run `vaultkit sync` there.")
    causes |= {machine: str(error) for machine, error in records.too_new.items()}
    for name, record in records.readable.items():
        if not record.work and any(source.first_commit for source in record.sources.values()):
            causes[name] = "Run `vaultkit sync` there, after an upgrade if its vaultkit is older."
    causes.pop(own, None)
    unread = [f"The work on {name} is unknown. {why}" for name, why in causes.items()]
    return unread + [
        f"Whether {work.branch} is pushed in {work.path} on {name} is unknown. "
        "`vaultkit overview` there says why."
        for name, work in work_elsewhere(records, own)
        if not work.is_counted
    ]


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
