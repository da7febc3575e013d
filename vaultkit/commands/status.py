"""`status`: where the vault, its queue and the mirror stand. It uses no network."""

from pathlib import Path

from vaultkit.content.handoffs.journal import agent_folder
from vaultkit.content.memory.choosing import unmirrored
from vaultkit.content.memory.conflict import version_paths
from vaultkit.content.memory.journal import unfinished_commands
from vaultkit.content.memory.ledger import twin_error
from vaultkit.content.memory.publishing import announcement
from vaultkit.content.memory.status import consent_notices, project_memories
from vaultkit.core.base.files import home_relative
from vaultkit.core.base.results.handoffs import Question
from vaultkit.core.base.results.state import Layout, MachineStatus, Status
from vaultkit.core.context import Context
from vaultkit.core.git.queue import queue_for
from vaultkit.core.git.repo import Repo, why_blocked
from vaultkit.core.git.status import uncommitted_work
from vaultkit.services import checks
from vaultkit.services.checks.finding import codes_of
from vaultkit.services.checks.rules.mirror import give_command
from vaultkit.services.checks.rules.sessions import unlinked_sessions
from vaultkit.services.checks.scope import CheckScope
from vaultkit.services.checks.survey import VaultSurvey
from vaultkit.services.saving.background import last_failure
from vaultkit.services.saving.continuity import parked_handoffs
from vaultkit.services.views.overview.projects import KnownProjects

_MISSING_NAMED = 3  # `projects` has them all
_KINDS = {
    "mirror-conflict": "conflicts",
    "memory-behind": "undelivered",
    "memory-retracted": "undelivered",
}


def status(vault: Path) -> Status:
    """Uncommitted, unpushed and queued work, the mirror's age, and open questions."""
    context = Context.load(vault)
    settings, repo = context.settings, Repo.find(context.root)
    branch = repo.branch() if repo else None
    upstream = repo.upstream(branch) if repo and branch else None
    unpushed, behind = (repo and branch and repo.divergence(branch)) or (0, 0)
    requests, warnings = queue_for(context.root, repo).read()
    warnings += filter(None, (last_failure(context), why_blocked(repo) if repo else None))
    warnings += (
        f"A {command} has begun and has not finished. Run `vaultkit sync`."
        for command in unfinished_commands(context.root)
    )
    survey = VaultSurvey(context, warnings=warnings)
    unlinked, mirror = unlinked_sessions(survey), survey.standing.mirror
    warnings += consent_notices(mirror)
    scope = CheckScope.of_vault(survey)
    checked = checks.run(scope, {*codes_of("mirror"), "setup-broken"})
    warnings += checked.warnings
    problems = [f for f in checked if f.code != "setup-broken"]
    paths: dict[str, dict[str, None]] = {"conflicts": {}, "undelivered": {}, "outdated": {}}
    for problem in (f for f in problems if f.severity != "info"):
        path = problem.path or ""
        other = "undelivered" if problem.command == give_command(path) else "outdated"
        paths[_KINDS.get(problem.code, other)][path] = None
    missing = [f"{f.message} {f.fix}" for f in problems if f.code == "mirror-source-missing"]
    warnings += missing[:_MISSING_NAMED]
    if mirror.ownership.is_twin:
        warnings.append(str(twin_error(mirror.machine)))
    if mirror.ledger.unannounced:
        warnings.append(announcement(mirror.ledger.unannounced))
    records = mirror.stored_records.readable.values()
    broken = [f for f in checked if f.code == "setup-broken"]
    warnings += (f"setup-broken: {f.message} {f.fix}" for f in broken)
    estate = KnownProjects(survey)
    waiting = {
        "blocked": sum(thread.is_blocked for thread in estate.threads),
        "questions": len(estate.questions),
        "proposals": len(estate.proposals),
    }
    warnings += estate.warnings
    nearby = {home_relative(folder) for folder in (agent_folder(None), context.root) if folder}
    questions = (one for one in estate.questions if one.repo in nearby)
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
        mirror_stale=any(paths.values()),
        conflicts=tuple(paths["conflicts"]),
        conflict_copies=tuple(
            copy
            for held in filter(None, map(mirror.holding, paths["conflicts"]))
            for copy in version_paths(*held).values()
        ),
        undelivered=tuple(paths["undelivered"]),
        outdated=tuple(paths["outdated"]),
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
        questions=tuple(Question(q.id, q.text, q.date, machine=q.machine) for q in questions),
        waiting=waiting,
        coverage=scope.verification.coverage,
        warnings=tuple(dict.fromkeys(warnings)),
        auto_sync=bool(context.consent.auto_sync),
        projects=project_memories(mirror),
        project_names=tuple(sorted({one.project.title for one in estate.activity.projects})),
        layout=Layout(
            settings.sessions,
            settings.mirror,
            settings.everywhere,
            settings.archive,
            tuple(filter(None, (*settings.indexes, settings.template))),
        ),
    )
