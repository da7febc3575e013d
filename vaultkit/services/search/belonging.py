"""Works out which notes belong to the project that `--project` names."""

import posixpath

from vaultkit.content.handoffs.catalog import open_registry
from vaultkit.content.handoffs.fields import parse_fields, subject_of
from vaultkit.content.memory.mirror import every_sighting, with_mirrored_past
from vaultkit.content.memory.places import Place
from vaultkit.core.base.arguments import existing_folder
from vaultkit.core.base.cache import Cache
from vaultkit.core.base.files import typed_path
from vaultkit.core.base.text import shortened
from vaultkit.core.notes.names import stem_of
from vaultkit.core.projects.addresses import is_local, name_key
from vaultkit.core.projects.identity import Sighting
from vaultkit.core.projects.project import Project
from vaultkit.core.projects.registry import folder_project
from vaultkit.core.projects.subject import Subject
from vaultkit.services.search.searchable import Searchable


def notes_of_project(notes: Searchable, given: str) -> list[str]:
    """Return the paths of a project's notes. `given` is its name, an alias, or its folder."""
    places = notes.survey.standing.sources
    project = _project_meant(notes, given, places)
    folders = {place.folder: _is_place_of(project, place) for place in places}
    is_working_project = _is_project(project, Project.at(notes.project).sighting)
    found, written, shared = [], [], []
    for path in notes.versions:
        if notes.origin(path) in ("project", "memory"):
            if is_working_project:
                found.append(path)
        elif notes.context.settings.is_everywhere(path):
            shared.append(path)
        elif notes.survey.in_mirror(path):
            if _is_in_own_mirror(notes, path, project, folders):
                found.append(path)
        else:
            written.append(path)
    for path, subject in _subjects(notes, written).items():
        names = [] if subject.project else _filed_under(notes, path)
        is_filed_there = not project.names.isdisjoint(map(name_key, names))
        if project.owns(subject) or (is_filed_there and not project.is_namesake(subject)):
            found.append(path)
    if not found:
        notes.survey.warnings.append(
            f"No note belongs to a project called {shortened(given, 80)!r}. "
            "Give its repository's name or folder."
        )
    return found + shared


def _filed_under(notes: Searchable, path: str) -> list[str]:
    """Return a vault note's own name and its folders, and for a session the notes it links to."""
    if notes.origin(path) != "vault":
        return []
    names = [stem_of(path), *path.split("/")[:-1]]
    if notes.context.settings.is_session(path):
        names += (link.target.removesuffix(".md") for link in notes.note(path).links)
    return names


def _project_meant(notes: Searchable, given: str, places: list[Place]) -> Project:
    """Return the project with every name, folder and remote that it is known to have had."""
    folder, name = notes.project, given
    if given in (".", "..") or given.startswith(("./", "../")) or is_local(given.lower()):
        folder, name = notes.project if given == "." else existing_folder(typed_path(given)), ""
    registry, _ = open_registry(notes.context)
    project = registry.named(name, with_mirrored_past(folder_project(folder), places))
    own = [place for place in places if _is_place_of(project, place) and not place.is_home]
    return project.also_seen(seen for place in own for seen in every_sighting(place))


def _is_place_of(project: Project, place: Place) -> bool:
    if place.is_home:
        return "~" in project.folders
    seen = place.sightings or [Sighting(place.path)]
    return any(
        _is_project(project, one) for one in ([place.checkout.sighting] if place.checkout else seen)
    )


def _is_project(project: Project, other: Sighting) -> bool:
    return project.owns(Subject.recorded("", [other.path], other.remote))


def _is_in_own_mirror(
    notes: Searchable, path: str, project: Project, folders: dict[str, bool]
) -> bool:
    """Say whether a mirrored file is the project's. `folders` says so of each source's folder."""
    mirror = notes.context.settings.mirror
    subfolder, is_nested, _ = path.removeprefix(f"{mirror}/").partition("/")
    if not is_nested:
        return "~" in project.folders
    folder = posixpath.join(mirror, subfolder)
    if folder in folders:
        return folders[folder]
    # No source names this folder here. Its own name ends like the path that it was made from.
    return "~" in project.folders or any(f"-{subfolder}".endswith(f"-{n}") for n in project.names)


def _subjects(notes: Searchable, paths: list[str]) -> dict[str, Subject]:
    """Return what each note says that it is about. Only changed notes are read."""
    with Cache(notes.context.root, "subjects") as cache:
        rows = {path: cache.find(path, notes.versions[path]) for path in paths}
        for path in notes.with_progress([path for path in paths if rows[path] is None]):
            rows[path] = tuple(subject_of(parse_fields(notes.data(path) or b"")))
            cache.put(path, rows[path], notes.versions[path])
        cache.drop_unused()
    return {path: Subject(*row) for path, row in rows.items()}
