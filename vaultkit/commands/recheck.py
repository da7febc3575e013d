"""`recheck`: record that a fact was held against its sources today, and is true."""

from pathlib import Path

from vaultkit.commands.start import start_run
from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.core.base.arguments import PathLike, existing_folder, require_text
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.results.checks import RecheckResult
from vaultkit.core.base.text import one_line, some
from vaultkit.core.context import Context, optional_vault
from vaultkit.services import checks
from vaultkit.services.checks.fixes.mends import with_properties
from vaultkit.services.checks.fixes.planning import chosen_fact
from vaultkit.services.checks.fixes.rewriting import Rewriter
from vaultkit.services.checks.scope import CheckScope
from vaultkit.services.checks.staleness.repo_check import RepoCheck
from vaultkit.services.checks.staleness.review import RECHECKED, RECHECKED_COMMIT
from vaultkit.services.checks.standing import MemoryTexts, StandingNotes
from vaultkit.services.checks.survey import VaultSurvey
from vaultkit.services.saving.run import Run

_COMMIT_DIGITS = 12


def recheck(
    vault: Path,
    note: PathLike,
    *,
    verified: str,
    repo: PathLike | None = None,
    push: bool = True,
    dry_run: bool = False,
) -> RecheckResult:
    """Record that a fact was held against its sources today, and is true."""
    return _recheck(start_run(vault, push, dry_run), str(note), verified, repo)


def recheck_repo(
    repo: PathLike | None,
    note: PathLike,
    *,
    verified: str,
    push: bool = True,
    dry_run: bool = False,
) -> RecheckResult:
    """Like `recheck`, but it needs no vault."""
    return _recheck(start_run(optional_vault(), push, dry_run), str(note), verified, repo)


def _recheck(run: Run, note: str, verified: str, repo: PathLike | None) -> RecheckResult:
    require_text({"NOTE": note, "--verified": verified}, "Name the fact, and say what you read.")
    run.refuse_secrets({"--verified": verified})
    context = run.optional_context
    standing, label = _find(context, note, repo)
    fact = standing.fact_at(label)
    if fact is None or fact[1] == INDEX_NAME:
        raise VaultkitError(
            "no-note",
            f"{label} is not a fact in agent memory.",
            "Name a fact. For another project's, add --repo DIR.",
        )
    memory, name = fact
    if context and memory.mirror and name in memory.loaded:
        _refuse_if_behind(context, memory, name)
    stamps = {"verified": one_line(verified), RECHECKED: str(run.today)}
    if tips := RepoCheck(memory.project).tips():
        stamps[RECHECKED_COMMIT] = " ".join(commit[:_COMMIT_DIGITS] for commit in tips)
    rewriter = Rewriter(run, standing)
    survey = VaultSurvey(context) if context else None
    scope = CheckScope.of_notes(survey, [rewriter.file_of(label)], memory.project)
    found = checks.run(scope, {"stale-reference", "stale-status"})
    run.warn(*found.warnings)
    proved = [item.target for item in found if item.target]
    before = rewriter.read(label)
    after = with_properties(name, before, stamps)
    if after != before:
        rewriter.write(label, before, after)
        rewriter.finish(f"vaultkit: recheck {name}")
    if proved:
        run.warn(
            f"Git still shows that {name} is wrong about {some(proved)}. A recheck does not clear "
            "that: correct the fact, or say in it what is gone."
        )
    return run.result(RecheckResult, path=label)


def _refuse_if_behind(context: Context, memory: MemoryTexts, name: str) -> None:
    """Refuse to stamp the agent's older text, which would then conflict with the vault's."""
    path = f"{memory.mirror}/{name}"
    if memory.loaded[name] == memory.mirrored.get(name):
        return
    scope = CheckScope.of_project(context, memory.project)
    if any(item.path == path for item in checks.run(scope, {"memory-behind"}, keep_dismissed=True)):
        raise VaultkitError(
            "cannot-write",
            f"{path} was changed in the vault, and this machine's agent has the older text.",
            "Run `vaultkit restore`, read the fact again, and then recheck it.",
        )


def _find(context: Context | None, note: str, repo: PathLike | None) -> tuple[StandingNotes, str]:
    """Look in the project's own memory first, and then in that of every mirrored project."""
    own = StandingNotes(context, existing_folder(repo))
    try:
        return own, chosen_fact(own, note)
    except VaultkitError as error:
        if error.code != "no-note" or repo or context is None:
            raise
    everything = StandingNotes(context)
    return everything, chosen_fact(everything, note)
