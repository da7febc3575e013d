"""Sorts the findings about memory by the project that each belongs to."""

from pathlib import PurePosixPath

from vaultkit.core.base.results.checks import Finding
from vaultkit.core.base.results.overview import ProjectHealth
from vaultkit.services.checks.finding import codes_of, rules_in
from vaultkit.services.checks.runner import run
from vaultkit.services.checks.scope import Scope
from vaultkit.services.views.overview.estate import Estate

# The name for findings about no one project, such as a machine that has gone silent.
ALL_PROJECTS = "all projects"


def project_health(estate: Estate) -> list[ProjectHealth]:
    """Return the projects with stale or unsynced memory, the worst first."""
    codes = {code for code, rule in rules_in("project").items() if rule.severity != "info"}
    # That rule would read every note of the vault, which nothing else in an overview needs.
    result = run(Scope.of_vault(estate.survey), codes - {"superseded"})
    estate.warnings += result.warnings
    owners = _owners(estate)
    by_project: dict[str, list[Finding]] = {}
    for item in result.findings:
        if item.severity != "info":
            by_project.setdefault(_owner_of(item, owners), []).append(item)
    health = [_health(project, findings) for project, findings in by_project.items()]
    return sorted(health, key=_urgency)


def _owners(estate: Estate) -> dict[str, str]:
    """Map each folder and source name that a finding may give to its project's title."""
    standing, owners, titles = estate.survey.standing, {}, estate.source_titles
    for place in estate.places:
        owners[place.folder] = owners[place.source] = titles[place.source]
    for memory in standing.memories:
        for folder in filter(None, (memory.project, memory.folder)):
            owners[standing.label(folder)] = titles[memory.source or ""]
    return owners


def _owner_of(item: Finding, owners: dict[str, str]) -> str:
    if item.code in codes_of("mirror") and item.target in owners:
        return owners[item.target]
    path = PurePosixPath(item.path or "")
    folders = (str(folder) for folder in (path, *path.parents))
    return next((owners[folder] for folder in folders if folder in owners), ALL_PROJECTS)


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
