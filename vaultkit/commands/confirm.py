"""`confirm`: a human makes a proposal a decision."""

from collections.abc import Callable
from pathlib import Path

from vaultkit.commands.start import start_run
from vaultkit.content.handoffs import decision
from vaultkit.content.handoffs.decision import (
    REPO_DECISIONS,
    find_in_force,
    read_proposals,
    repository_at,
)
from vaultkit.content.handoffs.drive import WRITE_SECONDS, Drive
from vaultkit.content.handoffs.fields import FORMAT, Document
from vaultkit.content.handoffs.layout import DECISIONS, open_continuity, reported
from vaultkit.core.base.arguments import PathLike
from vaultkit.core.base.caller import AGENT_NAMES, current_agent
from vaultkit.core.base.errors import VaultkitError, future_format
from vaultkit.core.base.results.handoffs import DecisionResult, Proposal
from vaultkit.core.notes.names import slugify, stem_of
from vaultkit.core.secrets.finding import warm_up
from vaultkit.core.secrets.replies import masked
from vaultkit.services.saving.run import Run
from vaultkit.services.saving.store import free_name, store


def confirm(
    vault: Path,
    id: str,
    *,
    yes: bool = False,
    approve: Callable[[Proposal], bool] | None = None,
    repo: PathLike | None = None,
    push: bool = True,
    dry_run: bool = False,
) -> DecisionResult:
    """Make a proposal a decision. `approve` asks the human; `yes` says that they agreed.
    Either is refused inside Claude Code and Codex."""
    run = start_run(vault, push, dry_run)
    warm_up()
    context = run.context
    approve = None if yes else approve
    # A terminal proves nothing here, since an agent can open one and type into it.
    if (yes or not run.dry_run) and (agent := current_agent()):
        raise VaultkitError(
            "needs-human",
            f"`confirm` is refused inside {AGENT_NAMES[agent]}: only a human confirms a decision.",
            "Ask the user to run `vaultkit confirm ID` in their own terminal, outside the agent.",
        )
    if not (yes or approve or run.dry_run):
        raise VaultkitError(
            "needs-human",
            "Only a human confirms a decision, and there is no terminal to ask at.",
            "Run `vaultkit confirm ID` in a terminal. A script that has asked may pass --yes.",
        )
    drive = open_continuity(context, WRITE_SECONDS)
    path, note, proposal = _find(drive, id.strip())
    target = repository_at(Path(repo or proposal.repo)).top if repo or proposal.repo else None
    if approve and not run.dry_run and not approve(masked(proposal)):
        raise VaultkitError("cancelled", "Not confirmed.", f"Proposal {proposal.id} stays open.")
    how = "at a terminal" if approve else "with --yes"
    data = decision.decision_text(proposal, note, how, run.machine).encode()
    run.refuse_secrets({"the proposal": data})
    message, slug = f"Confirm {proposal.id}", slugify(proposal.title, "decision")
    if target is None:
        # A killed `confirm` may have written the decision, and left its proposal behind.
        new = find_in_force(drive, DECISIONS, proposal.id)
        new = new or (f"{DECISIONS}/{stem_of(path)}.md", data)
        stored = store(run, drive, message, new, remove=path)
    else:
        stored = _into_repository(run, Drive(target, WRITE_SECONDS), slug, proposal.id, data)
        store(run, drive, message, None, remove=path)
    return run.result(DecisionResult, id=proposal.id, path=reported(context, stored))


def _into_repository(run: Run, repo: Drive, slug: str, id: str, data: bytes) -> Path:
    with repo.turn_to_write(REPO_DECISIONS, run.dry_run):  # or two could take one number
        if earlier := find_in_force(repo, REPO_DECISIONS, id):
            return repo.root / earlier[0]
        path = f"{REPO_DECISIONS}/{decision.next_number(repo.notes(REPO_DECISIONS))}-{slug}.md"
        if run.dry_run:
            return repo.root / free_name(repo, path, data)
        return repo.root / repo.write_new(path, data)


def _find(drive: Drive, id: str) -> tuple[str, Document, Proposal]:
    for path, (note, _) in read_proposals(drive).items():
        proposal = decision.proposal_from(note, str(drive.root / path))
        if id.lower() in (proposal.id.lower(), stem_of(path).lower()):
            if note.is_from_the_future:
                raise future_format(path, note.properties["format"], FORMAT)
            return path, note, proposal
    if drive.skipped:
        raise next(iter(drive.skipped.values()))
    raise VaultkitError(
        "no-proposal",
        f"No open proposal has the id {id!r}. It may be confirmed already.",
        "List the open ones with `vaultkit decisions`.",
    )
