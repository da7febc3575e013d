"""`review`: list the passages of memory that need a reader, or have a client read them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vaultkit.commands.start import start_run
from vaultkit.core.base.arguments import PathLike, existing_folder, paths_of
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.results.checks import AgentReviewResult, PassageState, ReviewResult
from vaultkit.core.base.results.progress import ReviewProgress
from vaultkit.core.context import optional_vault
from vaultkit.services.checks.verification.finder import PassageFinder
from vaultkit.services.checks.verification.states import ReviewedPassage
from vaultkit.services.views.packets import ReviewQueue, needs_reader

if TYPE_CHECKING:
    from vaultkit.services.reviewer.rounds import Rounds

DEFAULT_LIMIT = 20
DEFAULT_TIMEOUT = 600.0


def review(
    vault: Path | None,
    notes: Sequence[PathLike] | PathLike = (),
    *,
    repo: PathLike | None = None,
    limit: int | None = None,
    agent: str | None = None,
    apply: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Callable[[ReviewProgress], None] | None = None,
    push: bool = True,
    dry_run: bool = False,
) -> ReviewResult:
    """List the passages that need a reader, the most doubtful first. `recheck` takes the verdicts.

    It covers what `check` does. Of `notes`, every passage is listed, even one that is verified.

    With `agent`, which is "claude" or "codex", that client reviews them, and the result is an
    `AgentReviewResult`. Each call may take `timeout` seconds, and `progress` is told of it.
    `apply` then writes the corrections, those of earlier reviews too.
    """
    if limit is not None and limit < 1:
        raise VaultkitError("usage", "--limit must be at least 1.", "Give a number of passages.")
    if apply and agent is None:
        fix = "Add --agent. To write the stored corrections, run `vaultkit recheck --apply`."
        raise VaultkitError("usage", "--apply goes with --agent.", fix)
    named, limit = paths_of(notes), limit or DEFAULT_LIMIT
    run = start_run(vault, push, dry_run or agent is None)  # a listing writes nothing
    finder = PassageFinder(run.optional_context, existing_folder(repo), repo is not None)
    queue = ReviewQueue(finder.whole)
    if agent is None:
        waiting = _waiting(finder, queue, named)
        return ReviewResult(
            passages=tuple(map(queue.packet, waiting[:limit])),
            waiting=len(waiting),
            coverage=finder.whole.verification.coverage,
            warnings=tuple(queue.warnings),
        )

    from vaultkit.services.reviewer.clients import Client
    from vaultkit.services.reviewer.rounds import Rounds

    client = Client.find(agent, timeout)
    rounds = Rounds(run, client, finder, bool(named), progress or (lambda _: None))
    try:
        rounds.review(queue, _waiting(finder, queue, named), limit)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note("The verdicts so far are saved. Run the command again to go on.")
        raise
    run.warn(*queue.warnings)
    return _finish(rounds, named, apply)


def review_repo(
    repo: PathLike | None,
    notes: Sequence[PathLike] | PathLike = (),
    *,
    limit: int | None = None,
    agent: str | None = None,
    apply: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Callable[[ReviewProgress], None] | None = None,
    push: bool = True,
    dry_run: bool = False,
) -> ReviewResult:
    """Like `review`, but it needs no vault."""
    return review(
        optional_vault(),
        notes,
        repo=repo,
        limit=limit,
        agent=agent,
        apply=apply,
        timeout=timeout,
        progress=progress,
        push=push,
        dry_run=dry_run,
    )


def _waiting(finder: PassageFinder, queue: ReviewQueue, notes: list[str]) -> list[ReviewedPassage]:
    if not notes:
        return queue.waiting
    named = list(dict.fromkeys(one for note in notes for one in finder.passages(note)))
    finder.own.replay(named)
    return queue.in_order(named)


def _finish(rounds: "Rounds", named: list[str], apply: bool) -> AgentReviewResult:
    """Write the corrections if that was asked for, and take the whole run to the vault at once."""
    from vaultkit.services.checks.fixes.rewriting import Rewriter
    from vaultkit.services.checks.verification.settling import settle
    from vaultkit.services.checks.verification.verdicts import CheckedBatch

    run, finder = rounds.run, rounds.read_afresh()
    to_correct = []
    if apply:
        own = [one for note in named for one in finder.passages(note)]
        to_correct = own if named else finder.whole.verification.reviewed_notes
    settled = settle(run, finder, CheckedBatch({}, []), apply, to_correct)
    if any(one.notes.memory.mirror for one in rounds.answered.values()) and not run.mirrored:
        Rewriter(run, finder.own.standing).finish("vaultkit: review memory", has_receipts=True)

    states = [PassageState(one.note, one.lines, one.state) for one in rounds.answered.values()]
    latest = {(one.note, one.lines[0]): one for one in (*states, *settled.states)}
    paths = tuple(dict.fromkeys(note for note, _ in latest))
    now = rounds.read_afresh().whole.verification
    return run.result(
        AgentReviewResult,
        passages=tuple(rounds.sent.values()),
        waiting=sum(map(needs_reader, now.passages)),
        coverage=now.coverage,
        path=next(iter(paths), ""),
        paths=paths,
        accepted=len(rounds.accepted),
        rejected=tuple(rounds.rejected),
        corrected=settled.corrected,
        states=tuple(latest.values()),
        kept=settled.kept,
        to_commit=tuple(dict.fromkeys([*rounds.to_commit, *settled.to_commit])),
        agent=rounds.client.agent,
        calls=rounds.calls,
        spent=rounds.spent,
    )
