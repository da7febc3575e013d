"""`decide`: proposes a decision. Only `confirm` makes it one."""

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
from vaultkit.content.handoffs.fields import tidy
from vaultkit.content.handoffs.layout import DECISIONS, PROPOSALS, open_continuity, reported
from vaultkit.content.handoffs.private import stays_here
from vaultkit.content.handoffs.project_notes import open_registry
from vaultkit.core.base.arguments import PathLike, existing_folder, require_text
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import home_relative
from vaultkit.core.base.results.handoffs import DecisionResult, Proposal
from vaultkit.core.context import Context
from vaultkit.core.git.project import ProjectRepo
from vaultkit.core.notes.names import slugify
from vaultkit.core.projects.project import note_visit
from vaultkit.core.projects.registry import folder_project
from vaultkit.core.secrets.finding import warm_up
from vaultkit.services.saving.store import store


def decide(
    vault: Path,
    title: str,
    *,
    why: str = "",
    consequence: str = "",
    project: str | None = None,
    everywhere: bool = False,
    repo: PathLike | None = None,
    push: bool = True,
    dry_run: bool = False,
) -> DecisionResult:
    """Propose a decision. With `repo`, it goes to that repository once it is confirmed."""
    run = start_run(vault, push, dry_run)
    warm_up()
    context = run.context
    texts = {"title": title, "--why": why, "--consequence": consequence}
    require_text(texts, "A proposal needs its reason and its consequence.")
    if everywhere and (project or repo):
        raise VaultkitError(
            "usage",
            "--everywhere is for every project, and --project and --repo are for one.",
            "Leave out one of them.",
        )
    folder = existing_folder(repo)
    checkout = repository_at(folder) if repo else ProjectRepo.at(folder)
    here, target = folder_project(folder), ""
    if repo and checkout:  # a bare repository has no files of its own to add the decision to
        target = home_relative(checkout.top) if here.repo and here.repo.is_bare else here.path
    about = None
    if project or repo or not (everywhere or _is_home_or_vault(context, folder, checkout)):
        registry, _ = open_registry(context)
        identified = registry.named(project, here)
        project = identified.title
        about = None if identified.is_chosen else identified
    project = tidy(project or "")
    if stays_here(context, here, project):
        raise VaultkitError(
            "private",
            "The project is excluded (`vaultkit init --no-memory`), and a proposal would leave "
            "this machine.",
            "Put it in a handoff, which stays here, or in the project's own docs/decisions/.",
        )
    run.refuse_secrets(texts | {"--project": project})
    drive, today = open_continuity(context, WRITE_SECONDS), run.today
    id = decision.proposal_id(title, why, consequence, project, target)
    _refuse_if_decided(drive, DECISIONS, id)
    if checkout:
        _refuse_if_decided(Drive(checkout.top), REPO_DECISIONS, id)
    path = f"{PROPOSALS}/{today}-{slugify(title, 'decision')}.md"
    proposal = Proposal(id, tidy(title), why, consequence, today, path, project, target)
    data = decision.proposal_text(proposal, about).encode()
    for known, (note, held) in read_proposals(drive).items():
        if decision.id_of(note) == id:
            path, data = known, held
    if not run.dry_run:
        note_visit(folder)
    stored = store(run, drive, f"Propose {id}", (path, data))
    return run.result(DecisionResult, id=id, path=reported(context, stored))


def _is_home_or_vault(context: Context, folder: Path, checkout: ProjectRepo | None) -> bool:
    """Say whether a folder is one from which a decision holds for every project."""
    top = checkout.top if checkout else None
    is_in_own_repository = top and top != context.root and top.is_relative_to(context.root)
    is_in_vault = folder.is_relative_to(context.root) and not is_in_own_repository
    return is_in_vault or folder == Path.home().resolve()


def _refuse_if_decided(drive: Drive, folder: str, id: str) -> None:
    """Refuse a decision that is in force, so that the human is not asked about it twice."""
    if earlier := find_in_force(drive, folder, id):
        raise VaultkitError(
            "already-decided",
            f"That is a confirmed decision already: {home_relative(drive.root / earlier[0])}.",
            "There is nothing to confirm. To change it, propose the new decision.",
        )
