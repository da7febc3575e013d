"""`status`: where the vault, its queue and the mirror stand. It uses no network."""

from pathlib import Path

from vaultkit.content.handoffs.agent_files import open_questions
from vaultkit.content.memory.begun import unfinished_commands
from vaultkit.content.memory.choosing import unmirrored
from vaultkit.content.memory.ledger import twin_error
from vaultkit.content.memory.overview import project_memories
from vaultkit.content.memory.publishing import announcement
from vaultkit.content.memory.waiting import consent_notices
from vaultkit.core.base.results.state import MachineStatus, Status
from vaultkit.core.context import Context
from vaultkit.core.git.branch import obstacle, queue_for
from vaultkit.core.git.repo import Repo
from vaultkit.core.git.uncommitted import uncommitted_work
from vaultkit.services import checks
from vaultkit.services.checks.finding import codes_of
from vaultkit.services.checks.rules.sessions import unlinked_sessions
from vaultkit.services.checks.scope import Scope
from vaultkit.services.checks.survey import Survey
from vaultkit.services.saving.background import last_failure
from vaultkit.services.saving.parked import parked_handoffs
from vaultkit.services.views.overview.estate import Estate

_MISSING_NAMED = 3  # `projects` has them all


def status(vault: Path) -> Status:
    """Uncommitted, unpushed and queued work, the mirror's age, and open questions."""
    context = Context.load(vault)
    settings, repo = context.settings, Repo.find(context.root)
    branch = repo.branch() if repo else None
    upstream = repo.upstream(branch) if repo and branch else None
    unpushed, behind = (repo and branch and repo.divergence(branch)) or (0, 0)
    requests, warnings = queue_for(context.root, repo).read()
    warnings += filter(None, (last_failure(context), obstacle(repo) if repo else None))
    warnings += (
        f"A {command} has begun and has not finished. Run `vaultkit sync`."
        for command in unfinished_commands(context.root)
    )
    survey = Survey(context, warnings=warnings)
    unlinked, mirror = unlinked_sessions(survey), survey.standing.mirror
    warnings += consent_notices(mirror)
    checked = checks.run(Scope.of_vault(survey), {*codes_of("mirror"), "setup-broken"})
    warnings += checked.warnings
    problems = [f for f in checked if f.code != "setup-broken"]
    missing = [f"{f.message} {f.fix}" for f in problems if f.code == "mirror-source-missing"]
    warnings += missing[:_MISSING_NAMED]
    if mirror.ownership.is_twin:
        warnings.append(str(twin_error(mirror.machine)))
    if mirror.ledger.unannounced:
        warnings.append(announcement(mirror.ledger.unannounced))
    records = mirror.stored_records.readable.values()
    broken = [f for f in checked if f.code == "setup-broken"]
    warnings += (f"setup-broken: {f.message} {f.fix}" for f in broken)
    estate = Estate(survey)
    waiting = {
        "blocked": sum(thread.is_blocked for thread in estate.threads),
        "questions": len(estate.questions),
        "proposals": len(estate.proposals),
    }
    warnings += estate.warnings
    return Status(
        vault=context.root,
        is_git=repo is not None,
        branch=branch,
        remote=str(upstream) if upstream else None,
        uncommitted=tuple(uncommitted_work(repo)) if repo else (),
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
        unmirrored=unmirrored(mirror),
        questions=tuple(open_questions(context)),
        waiting=waiting,
        warnings=tuple(dict.fromkeys(warnings)),
        auto_sync=bool(context.consent.auto_sync),
        projects=project_memories(mirror),
    )
