"""`vaultkit check`: every family of findings, less what the user dismissed."""

from collections.abc import Iterable
from pathlib import Path

from vaultkit.arguments import existing_folder
from vaultkit.audit.finding import CODES
from vaultkit.audit.runner import findings_of, known_codes
from vaultkit.audit.survey import Survey
from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.graph.index import Progress
from vaultkit.memory.waiting import consent_notices
from vaultkit.results.audit import CheckResult


def check(
    context: Context, only: Iterable[str] | str | None, progress: Progress | None
) -> CheckResult:
    survey = Survey(context, progress)
    survey.warnings += consent_notices(survey.standing.mirror)
    return findings_of(survey, set(CODES) if only is None else known_codes(only))


def check_repo(
    context: Context | None, repo: Path, only: Iterable[str] | str | None, progress: Progress | None
) -> CheckResult:
    """Audit one project's memory and instruction files, with or without a vault."""
    from vaultkit.audit.project import PROJECT_CODES, check_project

    codes = PROJECT_CODES if only is None else known_codes(only)
    if others := sorted(codes - PROJECT_CODES):
        raise VaultkitError(
            "unknown-code",
            f"{others[0]} is a finding about a vault, and --repo checks a project.",
            f"Leave out --repo, or use one of: {', '.join(sorted(PROJECT_CODES))}.",
        )
    return check_project(context, existing_folder(repo), codes, progress)
