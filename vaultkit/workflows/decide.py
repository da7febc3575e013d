"""`decide` proposes, `decisions` lists the proposals, and only `confirm` makes one a decision."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vaultkit.admission.secrets import refuse_secrets, warm_up
from vaultkit.caller import current_agent
from vaultkit.context import Context
from vaultkit.continuity import decision
from vaultkit.continuity.decision import REPO_DECISIONS, Proposal
from vaultkit.continuity.drive import WRITE_SECONDS, Drive
from vaultkit.continuity.fields import FORMAT, Note, parse_note, tidy
from vaultkit.continuity.layout import DECISIONS, PROPOSALS, open_continuity, reported
from vaultkit.errors import VaultkitError, future_format
from vaultkit.files import home_relative
from vaultkit.gitsync.project import ProjectRepo
from vaultkit.notes.names import slugify, stem_of
from vaultkit.results import WriteResult
from vaultkit.workflows.arguments import existing_folder, require_text
from vaultkit.workflows.store import Stored, free_name, store
from vaultkit.workflows.whereabouts import whereabouts


@dataclass(frozen=True, kw_only=True)
class DecisionResult(WriteResult):
    """`path` is the proposal after `decide`, and the decision after `confirm`.
    It is relative if it is in the vault, and otherwise absolute."""

    id: str
    path: str


@dataclass(frozen=True)
class Proposals:
    proposals: tuple[Proposal, ...]
    warnings: tuple[str, ...] = ()


def decide(
    context: Context,
    title: str,
    why: str,
    consequence: str,
    project: str | None,
    repo: Path | None,
    push: bool,
    dry_run: bool,
) -> DecisionResult:
    warm_up()
    texts = {"title": title, "--why": why, "--consequence": consequence}
    require_text(texts, "A proposal needs its reason and its consequence.")
    folder = existing_folder(repo)
    checkout = _checkout(folder) if repo else ProjectRepo.at(folder)
    target = home_relative(checkout.main_checkout) if repo and checkout else ""
    if project or repo or (checkout and checkout.top != context.root):
        project = whereabouts(context, folder, checkout, project).identified.project.title
    project = tidy(project or "")
    refuse_secrets(texts | {"--project": project}, context.settings.allow_secrets)
    drive, today = open_continuity(context, WRITE_SECONDS), datetime.date.today()
    id = decision.proposal_id(title, why, consequence, project, target)
    slug = slugify(title, "decision")
    _refuse_if_decided(drive, DECISIONS, slug, id)
    if checkout:
        _refuse_if_decided(Drive(checkout.top), REPO_DECISIONS, slug, id)
    path = f"{PROPOSALS}/{today}-{slug}.md"
    proposal = Proposal(id, tidy(title), why, consequence, today, path, project, target)
    data = decision.proposal_text(proposal).encode()
    for known, (note, held) in _proposals(drive).items():
        if decision.id_of(note) == id:
            path, data = known, held
    stored = store(context, drive, f"Propose {id}", (path, data), push=push, dry_run=dry_run)
    return _result(context, stored, id)


def decisions(context: Context) -> Proposals:
    drive = open_continuity(context)
    found = tuple(
        decision.proposal_from(note, reported(context, drive.root / path))
        for path, (note, _) in _proposals(drive).items()
    )
    return Proposals(found, tuple(drive.warnings()))


def confirm(
    context: Context,
    id: str,
    yes: bool,
    approve: Callable[[Proposal], bool] | None,
    repo: Path | None,
    push: bool,
    dry_run: bool,
) -> DecisionResult:
    warm_up()
    approve = None if yes else approve
    if not (yes or approve or dry_run):
        raise VaultkitError(
            "needs-human",
            "Only a human confirms a decision, and there is no terminal to ask at.",
            "Run `vaultkit confirm ID` in a terminal. A script that has asked may pass --yes.",
        )
    if yes and (agent := current_agent()):
        raise VaultkitError(
            "needs-human",
            f"--yes is refused inside {'Claude Code' if agent == 'claude' else 'Codex'}: "
            "only a human confirms a decision.",
            "Ask the user to run `vaultkit confirm ID` in their own terminal.",
        )
    drive = open_continuity(context, WRITE_SECONDS)
    path, note, proposal = _find(drive, id.strip())
    target = _checkout(repo or Path(proposal.repo)).top if repo or proposal.repo else None
    if approve and not dry_run and not approve(proposal):
        raise VaultkitError("cancelled", "Not confirmed.", f"Proposal {proposal.id} stays open.")
    how = "at a terminal" if approve else "with --yes"
    data = decision.decision_text(proposal, note, how, context.machine.name).encode()
    refuse_secrets({"the proposal": data}, context.settings.allow_secrets)
    message, slug = f"Confirm {proposal.id}", slugify(proposal.title, "decision")
    if target is None:
        new = _earlier(drive, DECISIONS, stem_of(path), proposal.id)
        new = new or (f"{DECISIONS}/{stem_of(path)}.md", data)
        stored = store(context, drive, message, new, remove=path, push=push, dry_run=dry_run)
    else:
        written = _into_repository(Drive(target, WRITE_SECONDS), slug, proposal.id, data, dry_run)
        stored = store(context, drive, message, None, remove=path, push=push, dry_run=dry_run)
        stored = replace(stored, path=written)
    return _result(context, stored, proposal.id)


def _result(context: Context, stored: Stored, id: str) -> DecisionResult:
    values: dict[str, Any] = {**vars(stored), "path": reported(context, stored.path)}
    return DecisionResult(**values, id=id)


def _checkout(given: Path) -> ProjectRepo:
    if repo := ProjectRepo.at(existing_folder(given)):
        return repo
    raise VaultkitError(
        "no-repository",
        f"{given} is not a git repository, so it cannot hold the decision.",
        "Pass --repo DIR with the repository's folder on this machine.",
    )


def _into_repository(repo: Drive, slug: str, id: str, data: bytes, dry_run: bool) -> Path:
    with repo.turn_to_write(REPO_DECISIONS, dry_run):  # or two could take one number
        if earlier := _earlier(repo, REPO_DECISIONS, slug, id):
            return repo.root / earlier[0]
        path = f"{REPO_DECISIONS}/{decision.next_number(repo.notes(REPO_DECISIONS))}-{slug}.md"
        return repo.root / (free_name(repo, path, data) if dry_run else repo.write_new(path, data))


def _earlier(drive: Drive, folder: str, name: str, id: str) -> tuple[str, bytes] | None:
    """The same decision in force. A killed `confirm` may have left its proposal behind."""
    for path, data in drive.read_many(p for p in drive.notes(folder) if name in p).items():
        if decision.id_of(note := parse_note(data)) == id and decision.is_in_force(note):
            return path, data
    return None


def _refuse_if_decided(drive: Drive, folder: str, name: str, id: str) -> None:
    """Or the human would be asked again, and the brief would quote it twice."""
    if earlier := _earlier(drive, folder, name, id):
        raise VaultkitError(
            "already-decided",
            f"That is a confirmed decision already: {home_relative(drive.root / earlier[0])}.",
            "There is nothing to confirm. To change it, propose the new decision.",
        )


def _proposals(drive: Drive) -> dict[str, tuple[Note, bytes]]:
    files = drive.read_many(sorted(drive.notes(PROPOSALS, depth=1)))
    return {path: (parse_note(data), data) for path, data in files.items()}


def _find(drive: Drive, id: str) -> tuple[str, Note, Proposal]:
    for path, (note, _) in _proposals(drive).items():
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
