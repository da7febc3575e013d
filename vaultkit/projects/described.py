"""Joins a project with the note that describes it, which may give it more names and places."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from vaultkit.projects.addresses import address, name_key
from vaultkit.projects.project import Project
from vaultkit.projects.subject import Subject


@dataclass(frozen=True)
class ProjectNote:
    """A note that describes one project. It claims repositories by name, alias or address."""

    path: str
    title: str
    aliases: Sequence[str]
    subject: Subject

    @property
    def names(self) -> set[str]:
        names = [self.title, *map(address, self.aliases)]
        if self.subject.is_stated:
            names += [self.subject.project, *self.subject.names]
        return set(filter(None, map(name_key, names)))


@dataclass(frozen=True)
class Identified:
    """The answer to "which project is meant?"."""

    project: Project
    here: Project  # the working folder by itself
    note: str | None  # the path of the project's note
    known: set[str]  # the name keys of all projects that have a note


def identify(here: Project, chosen: str | None, notes: Sequence[ProjectNote]) -> Identified:
    """Find the project that is meant in `here`, or by the name `chosen`, and its note."""
    project = here
    if chosen:
        project = Project.named(chosen)
        if project.names <= here.names:
            project = replace(here, title=chosen, is_named=True, is_chosen=True)
    known = {name for note in notes for name in note.names}
    candidates = [note for note in notes if any(_evidence(note, project))]
    if not chosen:
        candidates = [note for note in candidates if not _is_about_a_namesake(note, project)]
    if not candidates:
        return Identified(project, here, None, known)
    candidates.sort(key=lambda note: (len(note.path), note.path))
    best = max(candidates, key=lambda note: _evidence(note, project))
    return Identified(_joined(project, best, here), here, best.path, known)


def _evidence(note: ProjectNote, project: Project) -> tuple[bool, ...]:
    """Return the reasons to take a note for the project's, with the strongest first."""
    is_mentioned = project.is_at(note.subject)
    is_claimed = is_mentioned and note.subject.is_stated
    has_its_name = name_key(note.title) in project.names
    has_its_alias = not project.names.isdisjoint(note.names)
    if project.is_chosen:
        return has_its_name, has_its_alias, is_claimed
    places = set(map(name_key, note.subject.folders + note.subject.remotes))
    return is_claimed, has_its_name, has_its_alias, is_mentioned and len(places) == 1


def _is_about_a_namesake(note: ProjectNote, project: Project) -> bool:
    if project.is_namesake(note.subject):
        return True
    # A note that gives a remote is about a project that has one.
    subject = note.subject
    is_lacking = subject.is_stated and bool(subject.remotes) and not project.remotes
    has_same_name = not project.names.isdisjoint(map(name_key, subject.remotes))
    return is_lacking and has_same_name and not project.is_at(subject)


def _joined(project: Project, note: ProjectNote, here: Project) -> Project:
    subject = note.subject
    if subject.is_stated and subject.remotes and project.remotes and not project.is_at(subject):
        # The note's own repository is another one, whose handoffs must not come with it.
        return replace(project, title=note.title)
    names = project.names | note.names
    base = project if names.isdisjoint(here.names) else here
    folders, remotes = base.folders, base.remotes
    if subject.is_stated:
        folders, remotes = folders.union(subject.folders), remotes.union(subject.remotes)
    return replace(
        base,
        title=note.title,
        names=names,
        folders=folders,
        remotes=remotes,
        is_named=True,
        is_chosen=project.is_chosen,
    )
