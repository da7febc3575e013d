"""Prepares the answer of `hook memory-read`: why each of some facts cannot be trusted."""

import time
from pathlib import Path

from vaultkit.core.base.config import CONFIG_NAME
from vaultkit.core.base.results.checks import Finding
from vaultkit.core.context import Context
from vaultkit.core.git.info import ref_files
from vaultkit.core.secrets.masker import masked
from vaultkit.front.agents.hooks import context_or_none
from vaultkit.services import checks
from vaultkit.services.checks.finding import codes_of
from vaultkit.services.checks.scope import CheckScope
from vaultkit.services.checks.standing import StandingNotes
from vaultkit.services.checks.survey import VaultSurvey

_MAX_DOUBTS = 6


def watched(vault: str, *files: str) -> list[Path]:
    """Return the files and folders in which a change outdates the answer."""
    context, paths = context_or_none(vault), [*map(Path, files)]
    named = (fact.project for fact in StandingNotes(context, Path.cwd(), tuple(paths)).home_facts)
    for project in dict.fromkeys([Path.cwd(), *filter(None, named)]):
        paths += ref_files(project)
    if context:
        settings = context.settings
        paths += (context.root / name for name in (CONFIG_NAME, settings.sessions, settings.mirror))
    return paths


def prepare(vault: str, *files: str, ask_git: bool = True) -> dict[str, list[str]]:
    """Return the doubts about each file. Without `ask_git`, git's cached answers are used."""
    context = context_or_none(vault)
    survey = VaultSurvey(context) if context else None
    deadline = None if ask_git else time.monotonic()
    return {file: _doubts(Path(file), survey, deadline) for file in files}


def doubts_about(file: Path, context: Context) -> list[str]:
    """Return one sentence, with its proof, for each reason not to trust a fact or its copy."""
    return _doubts(file, VaultSurvey(context), None)


def _doubts(file: Path, survey: VaultSurvey | None, deadline: float | None) -> list[str]:
    scope = CheckScope.of_notes(survey, [file], Path.cwd())
    result = checks.run(scope, deadline=deadline)
    doubts = list(map(_sentence, scope.doubts(file, result)))
    if len(doubts) > _MAX_DOUBTS:
        doubts[_MAX_DOUBTS - 1 :] = ["`vaultkit check --repo .` in its project lists the rest."]
    return masked([*doubts, *result.warnings], survey.context.root if survey else None)


def _sentence(item: Finding) -> str:
    if item.code in codes_of("mirror"):  # the agent cannot settle it by editing the fact
        return f"{item.message} {item.fix}"
    return f"Line {item.line}: {item.message}" if item.line else item.message
