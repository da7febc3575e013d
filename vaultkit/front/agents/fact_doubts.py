"""Prepares the answer of `hook memory-read`: why each of some facts cannot be trusted."""

import os
import time
from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path

from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.record import FOLDER as RECORDS
from vaultkit.core.base.checkouts import checkout_top
from vaultkit.core.base.config import CONFIG_NAME
from vaultkit.core.base.files import home_relative
from vaultkit.core.base.results.checks import Finding
from vaultkit.core.context import Context
from vaultkit.core.git.info import ref_files
from vaultkit.core.secrets.masker import masked
from vaultkit.front.agents.hooks import context_or_none
from vaultkit.services import checks
from vaultkit.services.checks.doubts import changed_passages, doubt_text
from vaultkit.services.checks.finding import codes_of
from vaultkit.services.checks.loaded import is_note_path
from vaultkit.services.checks.scope import CheckScope
from vaultkit.services.checks.survey import VaultSurvey

_MAX_DOUBTS = 6


def watched(vault: str, *files: str) -> list[Path]:
    """Return the files and folders in which a change outdates the answer."""
    context = context_or_none(vault)
    survey = VaultSurvey(context) if context else None
    paths = [path for file in map(Path, files) for path in _inputs(file, _scope(file, survey))]
    if context:
        names = (CONFIG_NAME, context.settings.sessions, context.settings.mirror, RECORDS)
        paths += (context.root / name for name in names)
    return list(dict.fromkeys(paths))


def _inputs(file: Path, scope: CheckScope) -> Iterator[Path]:
    """Yield a fact with its index, its projects' refs, its receipts and the files they cite."""
    yield from (file, file.with_name(INDEX_NAME))
    verification, named = scope.verification, (x.project for x in scope.standing.home_facts)
    projects = [Path.cwd(), *filter(None, named)]
    for notes in verification.projects:
        projects.append(notes.root)
        yield from (folder for folder, _ in notes.receipt_folders)
        passages = verification.passages_of(notes) if notes.reviews else ()
        for one in (one for one in passages if one.note == _label(file, scope)):
            for claim in one.claims:
                if top := one.checkout_of(claim):
                    projects.append(top)
                    keys = ("path", "exists", "missing", "in")
                    cited = (top / str(x[key]) for x in claim.proofs for key in keys if key in x)
                    yield from filterfalse(os.path.isdir, cited)  # a folder may be huge
    for project in set(projects):
        yield from ref_files(project)


def prepare(vault: str, *files: str, ask_git: bool = True) -> dict[str, list[str]]:
    """Return the doubts about each file. Without `ask_git`, git's cached answers are used."""
    context = context_or_none(vault)
    survey = VaultSurvey(context) if context else None
    deadline = None if ask_git else time.monotonic()
    return {file: _doubts(Path(file), survey, deadline) for file in files}


def doubts_about(file: Path, context: Context) -> list[str]:
    """Return one sentence, with its proof, for each reason not to trust a fact or its copy."""
    return _doubts(file, VaultSurvey(context), None)


def _scope(file: Path, survey: VaultSurvey | None) -> CheckScope:
    """Cover one fact. One that a repository tracks is checked with that project's other notes."""
    scope = CheckScope.of_notes(survey, [file], Path.cwd())
    top = None if scope.standing.named_facts else checkout_top(file.parent)
    if top and is_note_path(file.relative_to(top).as_posix()):
        return CheckScope.of_project(scope.context, top)
    return scope


def _label(file: Path, scope: CheckScope) -> str:
    fact = scope.standing.named_facts.get(file)
    return scope.standing.label_of(*fact) if fact else scope.standing.label(file)


def _doubts(file: Path, survey: VaultSurvey | None, deadline: float | None) -> list[str]:
    scope = _scope(file, survey)
    result, label = checks.run(scope, deadline=deadline), _label(file, scope)
    found, gaps = scope.doubts(file, result), list(result.warnings)
    if scope.kind == "project":
        found = [item for item in result if item.path == label and item.severity != "info"]
        if deadline is None:
            own = (None, label, home_relative(scope.standing.root))
            gaps = [f"{gap.message} {gap.fix}" for gap in scope.failures if gap.target in own]
    doubts = [*map(_sentence, found + [x for x in changed_passages(scope) if x.path == label])]
    if len(doubts) > _MAX_DOUBTS:
        doubts[_MAX_DOUBTS - 1 :] = ["`vaultkit check --repo .` in its project lists the rest."]
    return masked([*doubts, *gaps], survey.context.root if survey else None)


def _sentence(item: Finding) -> str:
    if item.code in codes_of("mirror"):  # the agent cannot settle it by editing the fact
        return f"{item.message} {item.fix}"
    return f"Line {item.line}: {doubt_text(item)}" if item.line else doubt_text(item)
