"""Builds the overview, for all projects or for one, with each project's findings about memory."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Protocol, TypeVar

from vaultkit.content.memory.status import consent_notices
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.results.checks import STATES, CheckResult, Finding, ProjectCoverage
from vaultkit.core.base.results.overview import (
    Overview,
    ProjectHealth,
    RepositoryWork,
)
from vaultkit.core.base.text import some
from vaultkit.core.projects.addresses import name_key
from vaultkit.services import checks
from vaultkit.services.checks.finding import codes_of, rules_in
from vaultkit.services.checks.scope import CheckScope
from vaultkit.services.views.overview.labels import ALL_PROJECTS, ProjectLabels, source_labels
from vaultkit.services.views.overview.projects import KnownProjects
from vaultkit.services.views.overview.repeats import repeated_facts

DEFAULT_DAYS = 7


class _OfAProject(Protocol):
    @property
    def project(self) -> str: ...


T = TypeVar("T", bound=_OfAProject)


def gather(
    known: KnownProjects, since: datetime.date | None, repositories: Sequence[RepositoryWork]
) -> Overview:
    """Return the overview. The period is the last seven days, unless it starts at `since`."""
    since = since or datetime.date.today() - datetime.timedelta(DEFAULT_DAYS - 1)
    known.warnings += consent_notices(known.survey.standing.mirror)
    scope = CheckScope.of_vault(known.survey)
    result = _audit(known, scope)
    labels = ProjectLabels(scope, known.source_titles)
    memory = labels.coverage()
    urgent, of_vault = [item for item in result if item.severity != "info"], codes_of("git")
    return Overview(
        since=since,
        threads=tuple(known.threads),
        questions=tuple(known.questions),
        proposals=tuple(known.proposals),
        sessions=tuple(known.sessions_since(since)),
        projects=tuple(_project_health(labels, [f for f in urgent if f.code not in of_vault])),
        findings=tuple(item for item in urgent if item.code in of_vault),
        coverage=total_coverage(memory),
        memory=memory,
        repositories=tuple(repositories),
        repeated=repeated_facts(known.survey, known.source_titles, {item.path for item in urgent}),
        warnings=tuple(dict.fromkeys(known.warnings)),
    )


def gather_one(
    known: KnownProjects,
    since: datetime.date | None,
    repositories: Sequence[RepositoryWork],
    name: str,
) -> Overview:
    """Return the overview of the project with this name or alias. An unknown name is refused."""
    projects = [group.project for group in known.activity.projects]
    titles = {project.title for project in projects}
    others: list[_OfAProject] = [*known.questions, *known.proposals, *repositories]
    titles |= {one.project for one in others} | set(known.source_titles.values())
    wanted = {title for title in titles if title and name_key(title) == name_key(name)}
    wanted |= {project.title for project in projects if name_key(name) in project.names}
    if not wanted:
        listed = some(sorted(filter(None, titles)), 10)
        raise VaultkitError(
            "no-project",
            f'No handoff, session, memory or repository belongs to a project "{name}".',
            f"Name one of: {listed}." if listed else "Leave out --project.",
        )

    known.audit_only(wanted)
    labels = source_labels(known.places, known.source_titles)
    wanted |= {labels[p.folder] for p in known.places if known.source_titles[p.source] in wanted}
    whole = gather(known, since, repositories)

    def own(items: Iterable[T]) -> tuple[T, ...]:
        return tuple(item for item in items if item.project in wanted)

    return replace(
        whole,
        threads=own(whole.threads),
        questions=own(whole.questions),
        proposals=own(whole.proposals),
        sessions=own(whole.sessions),
        projects=own(whole.projects),
        coverage=total_coverage(own(whole.memory)),
        memory=own(whole.memory),
        repositories=own(repositories),
        repeated=(),
    )


def _audit(known: KnownProjects, scope: CheckScope) -> CheckResult:
    """Check every project's memory, and whether the vault has reached its remote."""
    codes = {code for code, rule in rules_in("project").items() if rule.severity != "info"}
    # That rule would read every note of the vault, which nothing else in an overview needs.
    codes.remove("superseded")
    result = checks.run(scope, codes | codes_of("git"))
    known.warnings += result.warnings
    return result


def total_coverage(memory: Sequence[ProjectCoverage]) -> dict[str, int]:
    return {state: sum(one.coverage[state] for one in memory) for state in STATES}


def _project_health(labels: ProjectLabels, findings: list[Finding]) -> list[ProjectHealth]:
    """Return the projects with stale or unsynced memory, the worst first."""
    by_project: dict[str, list[Finding]] = {}
    for item in findings:
        label = labels.of(item)
        by_project.setdefault(
            label if label and label in labels.mirrored else ALL_PROJECTS, []
        ).append(item)
    health = [_health(project, findings) for project, findings in by_project.items()]
    return sorted(health, key=_urgency)


def _health(project: str, findings: list[Finding]) -> ProjectHealth:
    of_mirror = codes_of("mirror")
    unsynced = [item for item in findings if item.code in of_mirror]
    stale = {item.path for item in findings if item.code not in of_mirror}
    codes = ",".join(dict.fromkeys(item.code for item in findings))
    # One command that fixes everything is better advice than a list to read.
    commands = {item.command and item.command[:1] for item in findings}
    is_simple = commands in ({("sync",)}, {("restore",)}, {("fix",)})
    command = commands.pop() if is_simple else None
    return ProjectHealth(
        project, len(stale), len(unsynced), tuple(findings), command or ("check", "--only", codes)
    )


def _urgency(health: ProjectHealth) -> tuple[bool, int, str]:
    has_error = any(item.severity == "error" for item in health.findings)
    return not has_error, -len(health.findings), health.project
