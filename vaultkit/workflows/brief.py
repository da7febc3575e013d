"""`brief`: what an agent with no context needs, within a budget. Writes only its cache."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from vaultkit.context import Context
from vaultkit.continuity.briefing import Briefing, Source, handoff_part
from vaultkit.continuity.budget import NEVER_CUT, Fitted, Part, fit, length
from vaultkit.continuity.contradictions import DETACHED, behind_remote, branch_of, contradictions
from vaultkit.continuity.drive import READ_SECONDS, Drive, DriveError
from vaultkit.continuity.handoff import UNCHECKED
from vaultkit.continuity.in_folder import add_decisions, add_standing_notes
from vaultkit.continuity.in_repo import add_repository
from vaultkit.continuity.layout import is_external, left_in_vault, reported
from vaultkit.continuity.projects import Identified
from vaultkit.errors import VaultkitError
from vaultkit.files import home_relative, typed_path, within
from vaultkit.gitsync.project import ProjectRepo
from vaultkit.gitsync.repo import without_credentials
from vaultkit.gitsync.runner import GitError
from vaultkit.workflows.arguments import agent_folder, existing_folder
from vaultkit.workflows.latest_handoff import Latest, branch_handoff, latest_handoff
from vaultkit.workflows.stale_memory import add_stale_memory
from vaultkit.workflows.whereabouts import whereabouts

_GIT_SECONDS = 5.0


@dataclass(frozen=True)
class Brief:
    """`found`: something about this project was found, beyond the notes that every project gets.
    `missing` (what a fresh agent could not learn) and `expired` are the cold-start test."""

    text: str
    sources: tuple[Source, ...]
    warnings: tuple[str, ...]
    project: str
    found: bool
    left_out: tuple[str, ...]
    missing: tuple[str, ...]
    expired: tuple[str, ...]


def brief(context: Context, project: str | None, repo: Path | None, budget: int) -> Brief:
    if budget < 1:
        raise VaultkitError("bad-budget", f"The budget is {budget}.", "Give a positive number.")
    here, notes = existing_folder(repo), Briefing()
    checkout = _repository(here, notes.warnings)
    place = whereabouts(context, here, checkout, project)
    who, catalog = place.identified, place.catalog
    if place.trouble:
        notes.warnings.append(str(place.trouble))
    notes.warnings += left_in_vault(context)
    latest = latest_handoff(context, catalog, who, notes.warnings)
    folder: Path | None = agent_folder(here) or here
    if project and repo is None and not _is_here(who, latest):
        checkout = _checkout_of(latest)
        folder = checkout.top if checkout else None

    vault_repo = None if is_external(context) else _repository(context.root, [])
    texts = add_standing_notes(notes, catalog.drive, who.note, vault_repo) if catalog else []
    if latest:
        notes.quote_handoff(latest.name, latest.source, latest.note)
        texts.insert(0, latest.note.text)
        if catalog and checkout:
            notes.warnings += branch_handoff(catalog, who, latest, checkout.branch())
    found = bool(latest or who.note)
    if catalog:
        found |= add_decisions(notes, catalog, who.project, texts, vault_repo)
        notes.warnings += catalog.drive.warnings()
        catalog.save()
    if folder:
        found |= _add_own_files(notes, folder, checkout)
    notes.warnings[:0] = _against_git(who, latest, checkout)
    add_stale_memory(context, folder, notes)
    for part, source in notes.sources.items():
        notes.sources[part] = replace(source, path=reported(context, source.path))
    return _fitted(notes, who.project.title, checkout, latest, found, budget)


def _repository(folder: Path, warnings: list[str]) -> ProjectRepo | None:
    """A repository that git cannot open is no reason to withhold the notes."""
    try:
        return ProjectRepo.at(folder)
    except VaultkitError as error:
        warnings.append(str(error))
        return None


def _is_here(who: Identified, latest: Latest | None) -> bool:
    """Whether the working folder belongs to a project that was asked for by name."""
    here, project = who.here, who.project
    is_shared = here.folders & project.folders or here.remotes & project.remotes
    return bool(is_shared or (latest and here.is_at(latest.subject)))


def _checkout_of(latest: Latest | None) -> ProjectRepo | None:
    """The repository that a handoff gives, if this machine has it there."""
    with suppress(OSError, ValueError):
        path = typed_path(latest.note.get("repo").strip("` ") if latest else "")
        if path.is_absolute() and within(READ_SECONDS, (path / ".git").exists):
            return _repository(path, [])
    return None


def _add_own_files(notes: Briefing, folder: Path, checkout: ProjectRepo | None) -> bool:
    before = len(notes.parts)
    try:
        add_repository(notes, Drive(folder), checkout)
    except DriveError as error:
        notes.warnings.append(str(error))
    return len(notes.parts) > before


def _against_git(who: Identified, latest: Latest | None, checkout: ProjectRepo | None) -> list[str]:
    def compare() -> list[str]:
        found = behind_remote(checkout) if checkout else []
        if latest is None:
            return found
        repo = checkout
        is_placed = latest.subject.is_stated and (latest.subject.folders or latest.subject.remotes)
        if is_placed and not who.here.owns(latest.subject):  # a project may span repositories
            repo = _checkout_of(latest)
        if repo is None:
            unseen = "The handoff was not held against git: its repository is not here."
            return [unseen, *found] if branch_of(latest.note) else found
        return contradictions(latest.note, latest.source.date, repo) + found

    try:
        return within(_GIT_SECONDS, compare)
    except (GitError, TimeoutError) as error:
        return [f"The handoff was not held against git: {error}."]


def _fitted(
    notes: Briefing,
    project: str,
    checkout: ProjectRepo | None,
    latest: Latest | None,
    found: bool,
    budget: int,
) -> Brief:
    lines = []
    if checkout:
        where = f"{home_relative(checkout.top)} on branch {checkout.branch() or DETACHED}"
        lines.append(f"Git says: {where}. Git outranks every note below.")
    if latest is None:
        lines.append("No handoff was found for this project.")
    warnings = [without_credentials(warning) for warning in dict.fromkeys(notes.warnings)]
    parts = [Part("title", f"# Brief: {project}", "\n".join(lines), NEVER_CUT)]
    if warnings:
        listed = "\n".join(f"- {warning}" for warning in warnings)
        parts.append(Part("warnings", "## Warnings", listed, NEVER_CUT))
    fitted = fit([*parts, *notes.parts], budget - 1)  # printing adds a line end
    if length(fitted.text) > budget:
        warnings.append(
            f"The brief is over its budget of {budget:,} characters: "
            "the next step, the blockers and the warnings are never cut."
        )
    sources = (source for part, source in notes.sources.items() if part in fitted.shown)
    return Brief(
        text=fitted.text,
        sources=tuple(dict.fromkeys(sources)),
        warnings=tuple(warnings),
        project=project,
        found=found,
        left_out=fitted.left_out,
        missing=_missing(fitted, checkout, latest),
        expired=tuple(dict.fromkeys(notes.expired)),
    )


def _missing(
    fitted: Fitted, checkout: ProjectRepo | None, latest: Latest | None
) -> tuple[str, ...]:
    """Judged on the text that fits, since that is all that a fresh agent sees."""
    shown = {part.name for part in fitted.shown}
    fields = latest.note.fields if latest else {}
    has_place = latest is not None and handoff_part("where") in shown
    verified = fields.get("verified", UNCHECKED).strip("*_. ").lower()
    known = {
        "repository": checkout or (has_place and {"repo", "remote"} & fields.keys()),
        "branch": latest and has_place and branch_of(latest.note),
        "what was verified": verified != UNCHECKED and handoff_part("verification") in shown,
        "what blocks (blockers)": fields.get("blockers"),
        "next step": fields.get("next"),
    }
    return tuple(name for name, is_known in known.items() if not is_known)
