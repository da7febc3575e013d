"""Kept until its last importer has moved."""

from pathlib import Path

from vaultkit.audit.runner import run
from vaultkit.audit.scope import Scope
from vaultkit.audit.standing import StandingNotes
from vaultkit.audit.survey import Survey
from vaultkit.context import Context
from vaultkit.results.audit import CheckResult


def project_notes(context: Context | None, folder: Path) -> StandingNotes:
    return StandingNotes(context, folder)


def check_fact(context: Context | None, fact: Path, folder: Path) -> CheckResult:
    scope = Scope.of_notes(Survey(context) if context else None, [fact], folder)
    return run(scope, {"stale-reference", "stale-status"})
