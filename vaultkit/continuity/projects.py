"""From a working folder or a name to a project, by way of the notes in `03_projects/`."""

from dataclasses import dataclass, replace
from pathlib import Path

from vaultkit.continuity.catalog import Catalog, Entry
from vaultkit.continuity.identity import Project, address, name_key
from vaultkit.continuity.layout import PROJECTS
from vaultkit.gitsync.project import ProjectRepo
from vaultkit.notes.names import stem_of

_FOLDER_NOTES = ("readme", "index", "overview", "project")


@dataclass(frozen=True)
class Identified:
    project: Project
    here: Project  # the working folder by itself
    note: str | None  # the path of the project's note
    known: set[str]  # the names of all projects that have a note


def project_at(folder: Path, repo: ProjectRepo | None) -> Project:
    folders = [repo.main_checkout, repo.top] if repo else [folder]
    urls = [address(url) for url in repo.urls.values()] if repo else []
    return Project(
        title=folders[0].name,
        names=frozenset(filter(None, map(name_key, [folders[0].name, *urls]))),
        folders=frozenset(filter(None, (address(str(path)) for path in folders))),
        remotes=frozenset(filter(None, urls)),
    )


def identify(catalog: Catalog | None, here: Project, chosen: str | None) -> Identified:
    notes = catalog.entries(catalog.drive.notes(PROJECTS, depth=2)) if catalog else []
    notes = sorted((note for note in notes if _title(note)), key=lambda n: (len(n.path), n.path))
    project = here
    if chosen:
        names = frozenset({name_key(chosen) or chosen})
        base = here if names <= here.names else Project(chosen, names)
        project = replace(base, title=chosen, is_named=True, is_chosen=True)
    ranked = [(rank, note) for note in notes if any(rank := _rank(note, project))]
    note = max(ranked, key=lambda pair: pair[0])[1] if ranked else None
    if note:
        project = _joined(project, note, here)
    return Identified(project, here, note and note.path, set().union(*map(_names, notes)))


def _rank(note: Entry, project: Project) -> tuple[bool, ...]:
    """The best evidence comes first."""
    is_here = note.subject.is_stated and project.is_at(note.subject)
    is_namesake = name_key(_title(note)) in project.names
    is_alias = not project.names.isdisjoint(_names(note))
    if project.is_chosen:
        return is_namesake, is_alias, is_here
    return is_here, is_namesake, is_alias, project.is_at(note.subject) and len(_places(note)) == 1


def _joined(project: Project, note: Entry, here: Project) -> Project:
    stated = note.subject if note.subject.is_stated else None
    is_elsewhere = bool(stated and stated.remotes and project.remotes and not project.is_at(stated))
    if is_elsewhere:  # the note may be about a namesake, so it must not bring in its handoffs
        return replace(project, title=_title(note))
    names = project.names | _names(note)
    base = project if names.isdisjoint(here.names) else here
    return replace(
        project,
        title=_title(note),
        names=names,
        folders=base.folders | set(stated.folders if stated else ()),
        remotes=base.remotes | set(stated.remotes if stated else ()),
        is_named=True,
    )


def _title(note: Entry) -> str:
    """Empty for the README of `03_projects/` itself."""
    parts = note.path.split("/")
    if stem_of(note.path).lower() not in _FOLDER_NOTES:
        return stem_of(note.path)
    return parts[1] if len(parts) > 2 else ""


def _names(note: Entry) -> set[str]:
    stated = [note.subject.project, *note.subject.names] if note.subject.is_stated else []
    names = [_title(note), *map(address, note.aliases), *stated]
    return set(filter(None, map(name_key, names)))


def _places(note: Entry) -> set[str]:
    """A note that only mentions repositories is about one if it mentions no other."""
    return {name_key(place) for place in note.subject.folders + note.subject.remotes}
