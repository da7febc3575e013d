"""`recheck`: take a reviewer's verdicts and apply their corrections, or stamp a fact as read."""

from collections.abc import Sequence
from pathlib import Path

from vaultkit.commands.start import start_run
from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.core.base.arguments import PathLike, existing_folder, paths_of, require_text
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
from vaultkit.services.checks.standing import StandingNotes
from vaultkit.services.checks.survey import VaultSurvey
from vaultkit.services.checks.verification.finder import PassageFinder
from vaultkit.services.checks.verification.settling import settle
from vaultkit.services.checks.verification.verdicts import (
    Batch,
    CheckedBatch,
    VerdictChecker,
    read_batch,
)
from vaultkit.services.saving.run import Run

_COMMIT_DIGITS = 12


def recheck(
    vault: Path,
    note: Sequence[PathLike] | PathLike = (),
    *,
    verified: str | None = None,
    verdicts: Batch | None = None,
    apply: bool = False,
    target: Sequence[str] | str = (),
    repo: PathLike | None = None,
    push: bool = True,
    dry_run: bool = False,
) -> RecheckResult:
    """Check a batch of verdicts, and keep the receipts of those that hold.

    `apply` also writes their corrections. Without verdicts, it writes the stored ones of these
    notes, or of all, and with `target` only those of these false words. `verified` only says in
    each fact how it was checked, and leaves no receipt.
    """
    run = start_run(vault, push, dry_run)
    return _recheck(run, paths_of(note), verified, verdicts, apply, target, repo)


def recheck_repo(
    repo: PathLike | None,
    note: Sequence[PathLike] | PathLike = (),
    *,
    verified: str | None = None,
    verdicts: Batch | None = None,
    apply: bool = False,
    target: Sequence[str] | str = (),
    push: bool = True,
    dry_run: bool = False,
) -> RecheckResult:
    """Like `recheck`, but it needs no vault."""
    run = start_run(optional_vault(), push, dry_run)
    return _recheck(run, paths_of(note), verified, verdicts, apply, target, repo)


def _recheck(
    run: Run,
    notes: list[str],
    verified: str | None,
    verdicts: Batch | None,
    apply: bool,
    target: Sequence[str] | str,
    repo: PathLike | None,
) -> RecheckResult:
    targets = set(map(one_line, [target] if isinstance(target, str) else target))
    if targets and not (apply and notes):
        problem = "--target chooses among a note's stored corrections."
        raise VaultkitError("usage", problem, "Give NOTE --apply --target WORDS.")
    if verdicts is None and not apply:
        fix = "Name the fact and say what you read, or give verdicts with --file."
        require_text({"NOTE": "".join(notes), "--verified": verified or ""}, fix)
        return _stamp(run, notes, verified or "", repo)
    if verified is not None or (notes and verdicts is not None):
        raise VaultkitError(
            "usage",
            "--verified goes with NOTE alone, and verdicts name their own notes.",
            "Give NOTE --verified HOW, or --file PATH, or NOTE --apply.",
        )
    finder = PassageFinder(run.optional_context, existing_folder(repo), repo is not None)
    if verdicts is not None:
        return settle(run, finder, VerdictChecker(finder).check(read_batch(verdicts)), apply)
    run.named = None if notes else set()
    named = [one for note in notes for one in finder.passages(note)]
    chosen = named if notes else finder.whole.verification.reviewed_notes
    return settle(run, finder, CheckedBatch({}, []), True, chosen, targets=targets)


def _stamp(run: Run, notes: list[str], verified: str, repo: PathLike | None) -> RecheckResult:
    run.refuse_secrets({"--verified": verified})
    context = run.optional_context
    rewriters: dict[Path | None, Rewriter] = {}
    edits = {}
    for note in notes:
        standing, label = _find(context, note, repo)
        _refuse_outdated_copy(standing, label, note)
        rewriter = rewriters.setdefault(standing.project, Rewriter(run, standing))
        edits[label] = rewriter, *_stamped(rewriter, label, verified)
    for label, (rewriter, before, after) in edits.items():
        if after != before:
            rewriter.write(label, before, after)
    for rewriter in rewriters.values():
        rewriter.finish(f"vaultkit: recheck {some([Path(label).name for label in edits])}")
    return run.result(RecheckResult, path=next(iter(edits)), paths=tuple(edits))


def _refuse_outdated_copy(standing: StandingNotes, label: str, typed: str) -> None:
    """Whoever names a copy has read that, and not the agent's later text."""
    memory, name = standing.fact_at(label) or (None, "")
    copy = f"{memory.mirror}/{name}" if memory and name in memory.mirrored else label
    if copy != label and Path(typed).as_posix().endswith(copy):
        raise VaultkitError(
            "cannot-write",
            f"{copy} was not changed. The agent's own file has another text.",
            f"Read {label} and name that, or run `vaultkit sync` and read the copy again.",
        )


def _stamped(rewriter: Rewriter, label: str, verified: str) -> tuple[bytes, bytes]:
    """Return a fact's bytes, and the same with today's recheck in its properties."""
    run, fact = rewriter.run, rewriter.standing.fact_at(label)
    if fact is None or fact[1] == INDEX_NAME:
        raise VaultkitError(
            "no-note",
            f"{label} is not a fact in agent memory.",
            "Name a fact. For another project's, add --repo DIR.",
        )
    memory, name = fact
    rewriter.refuse_if_behind(label)
    stamps = {"verified": one_line(verified), RECHECKED: str(run.today)}
    if not memory.is_everywhere and (tips := RepoCheck(memory.project).tips()):
        stamps[RECHECKED_COMMIT] = " ".join(commit[:_COMMIT_DIGITS] for commit in tips)
    survey = VaultSurvey(run.context) if run.optional_context else None
    scope = CheckScope.of_notes(survey, [rewriter.file_of(label)], memory.project)
    found = checks.run(scope, {"stale-reference", "stale-status", "false-claim"})
    run.warn(*found.warnings)
    if proved := [item.target for item in found if item.target]:
        run.warn(
            f"The code still shows that {name} is wrong about {some(proved)}. A recheck does not "
            "clear that: correct the fact, or say in it what is gone."
        )
    before = rewriter.read(label)
    return before, with_properties(name, before, stamps)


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
