"""`status`: where the vault, its queue and the mirror stand. It uses no network."""

import datetime
from dataclasses import dataclass
from pathlib import Path

from vaultkit.audit import mirror
from vaultkit.audit.sessions import unlinked_sessions
from vaultkit.audit.survey import Survey
from vaultkit.context import Context
from vaultkit.continuity.journal import Question
from vaultkit.gitsync.branch import obstacle
from vaultkit.gitsync.draft import Draft
from vaultkit.gitsync.repo import Repo
from vaultkit.gitsync.uncommitted import uncommitted_paths
from vaultkit.memory.record import read_records
from vaultkit.memory.sources import Unmirrored, unmirrored
from vaultkit.workflows.background import last_failure
from vaultkit.workflows.check import is_dismissed
from vaultkit.workflows.parked import parked_handoffs
from vaultkit.workflows.questions import open_questions
from vaultkit.workflows.save import queue_for


@dataclass(frozen=True)
class MachineStatus:
    name: str
    is_this_machine: bool
    checked: datetime.date | None
    changed: datetime.date | None
    facts: int


@dataclass(frozen=True, kw_only=True)
class Status:
    """`unpushed` and `behind` are as of the last fetch."""

    vault: Path
    is_git: bool
    branch: str | None
    remote: str | None
    uncommitted: tuple[str, ...]
    unpushed: int
    behind: int
    queued: tuple[str, ...]
    parked: tuple[Path, ...]
    unlinked: tuple[str, ...]
    sources: tuple[str, ...]
    mirror_stale: bool
    machines: tuple[MachineStatus, ...]
    unmirrored: tuple[Unmirrored, ...]
    questions: tuple[Question, ...]
    warnings: tuple[str, ...]


def status(context: Context) -> Status:
    settings, repo = context.settings, Repo.find(context.root)
    branch = repo.branch() if repo else None
    upstream = repo.upstream(branch) if repo and branch else None
    unpushed, behind = (repo and branch and repo.divergence(branch)) or (0, 0)
    requests, warnings = queue_for(context, repo).read()
    warnings += filter(None, (last_failure(context), obstacle(repo) if repo else None))
    unlinked = unlinked_sessions(Survey(context, warnings=warnings))
    problems = [f for f in mirror.find(context) if not is_dismissed(settings, f)]
    warnings += (f"{f.message} {f.fix}" for f in problems if f.code == "mirror-source-missing")
    records = read_records(Draft(context.root)).readable.values()
    return Status(
        vault=context.root,
        is_git=repo is not None,
        branch=branch,
        remote=str(upstream) if upstream else None,
        uncommitted=tuple(uncommitted_paths(repo)) if repo else (),
        unpushed=unpushed,
        behind=behind,
        queued=tuple(r.change.message.removeprefix("vaultkit: ") for r in requests),
        parked=tuple(parked_handoffs(context)),
        unlinked=tuple(p for p in unlinked if not settings.is_dismissed("unlinked-session", p)),
        sources=settings.sources,
        mirror_stale=any(problem.severity != "info" for problem in problems),
        machines=tuple(
            MachineStatus(
                record.machine,
                record.machine == context.machine.name,
                record.checked,
                record.changed,
                sum(len(source.claims) for source in record.sources.values()),
            )
            for record in records
        ),
        unmirrored=unmirrored(settings),
        questions=tuple(open_questions(context)),
        warnings=tuple(warnings),
    )
