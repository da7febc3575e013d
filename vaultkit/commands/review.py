"""`review`: the passages of memory that need a reader."""

from collections.abc import Sequence
from pathlib import Path

from vaultkit.core.base.arguments import PathLike, existing_folder, paths_of
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.results.checks import ReviewResult
from vaultkit.core.context import Context, optional_vault
from vaultkit.services.checks.verification.finder import PassageFinder
from vaultkit.services.checks.verification.states import ReviewedPassage
from vaultkit.services.views.packets import ReviewQueue

DEFAULT_LIMIT = 20


def review(
    vault: Path,
    notes: Sequence[PathLike] | PathLike = (),
    *,
    repo: PathLike | None = None,
    limit: int | None = None,
) -> ReviewResult:
    """List the passages that need a reader, the most doubtful first. `recheck` takes the verdicts.

    It covers what `check` does. Of `notes`, every passage is listed, even one that is verified.
    """
    return _review(Context.load(vault), paths_of(notes), repo, limit)


def review_repo(
    repo: PathLike | None,
    notes: Sequence[PathLike] | PathLike = (),
    *,
    limit: int | None = None,
) -> ReviewResult:
    """Like `review`, but it needs no vault."""
    vault = optional_vault()
    return _review(Context.load(vault) if vault else None, paths_of(notes), repo, limit)


def _review(
    context: Context | None, notes: list[str], repo: PathLike | None, limit: int | None
) -> ReviewResult:
    if limit is not None and limit < 1:
        raise VaultkitError("usage", "--limit must be at least 1.", "Give a number of passages.")
    finder = PassageFinder(context, existing_folder(repo), repo is not None)
    queue = ReviewQueue(finder.whole)
    waiting = _waiting(finder, queue, notes)
    return ReviewResult(
        passages=tuple(map(queue.packet, waiting[: limit or DEFAULT_LIMIT])),
        waiting=len(waiting),
        coverage=finder.whole.verification.coverage,
        warnings=tuple(queue.warnings),
    )


def _waiting(finder: PassageFinder, queue: ReviewQueue, notes: list[str]) -> list[ReviewedPassage]:
    if not notes:
        return queue.waiting
    named = list(dict.fromkeys(one for note in notes for one in finder.passages(note)))
    finder.own.replay(named)
    return queue.in_order(named)
