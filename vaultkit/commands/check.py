"""`vaultkit check`: every finding, less what the user dismissed."""

from collections.abc import Iterable
from pathlib import Path

from vaultkit.arguments import existing_folder
from vaultkit.audit.finding import rules_in
from vaultkit.audit.runner import known_codes, run
from vaultkit.audit.scope import Scope
from vaultkit.audit.survey import Survey
from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.graph.index import Progress
from vaultkit.memory.waiting import consent_notices
from vaultkit.results.audit import CheckResult


def check(
    context: Context, only: Iterable[str] | str | None, progress: Progress | None
) -> CheckResult:
    scope = Scope.of_vault(Survey(context, progress))
    scope.not_checked += consent_notices(scope.standing.mirror)
    return run(scope, None if only is None else known_codes(only))


def check_repo(
    context: Context | None, repo: Path, only: Iterable[str] | str | None, progress: Progress | None
) -> CheckResult:
    """Check one project's memory and instruction files, with or without a vault."""
    possible = rules_in("project", has_vault=False).keys()
    codes = set(possible) if only is None else known_codes(only)
    if others := sorted(codes - possible):
        raise VaultkitError(
            "unknown-code",
            f"{others[0]} is a finding about a vault, and --repo checks a project.",
            f"Leave out --repo, or use one of: {', '.join(sorted(possible))}.",
        )
    return run(Scope.of_project(context, existing_folder(repo), progress), codes)
