"""Finds notes that may be a project's own from before a rename, for its owner to decide."""

from contextlib import suppress
from dataclasses import replace

from vaultkit.content.handoffs.catalog import Summary
from vaultkit.content.memory.places import Place
from vaultkit.core.git.project import ProjectRepo
from vaultkit.core.git.runner import GitError
from vaultkit.core.projects.addresses import folder_here
from vaultkit.core.projects.identity import Doubt, reason_to_ask
from vaultkit.core.projects.project import Project


def checked_against_git(
    project: Project, notes: list[Summary], checkout: ProjectRepo | None
) -> Project:
    """Doubt the notes that give only its path, if the repository has none of their commits."""
    if project.remote and checkout:
        early = [one for one in notes if one.commit and one.subject.is_exact]
        commits = [n.commit for n in early if not n.subject.remotes and project.is_at(n.subject)]
        with suppress(GitError):
            if commits and not checkout.known_commits(commits):
                return replace(project, is_path_shared=True)
    return project


def doubts_about(
    project: Project, notes: list[Summary], checkout: ProjectRepo | None, places: list[Place]
) -> list[Doubt]:
    """Name the projects that this one may be. `notes` are those that it does not own."""
    placed = [one for one in notes if one.subject.is_stated and _gives_a_place(one)]
    placed.sort(key=lambda one: one.moment)
    newest = {(one.subject.key, bool(one.commit)): one for one in placed}
    commits: set[str] = set()
    with suppress(GitError):
        if checkout:
            commits = checkout.known_commits([one.commit for one in newest.values()])
    # Two sources were told apart when the second was added.
    is_mirrored = any(place.checkout and place.is_at(project) for place in places)
    sources = {seen.name for place in places for seen in place.sightings} if is_mirrored else ()
    doubts = []
    for note in newest.values():
        for seen in project.sightings_in(note.subject):
            if note.commit in commits:
                seen = seen._replace(first_commit=project.first_commit or "")
            reason = None if seen.name in sources else reason_to_ask(project, seen)
            if reason and not _has_another_checkout(note, project):
                doubts.append(Doubt(seen.name, reason))
    return doubts


def _gives_a_place(note: Summary) -> bool:
    subject = note.subject
    return bool(subject.remotes or (subject.is_exact and subject.folders))


def _has_another_checkout(note: Summary, project: Project) -> bool:
    folder = folder_here("".join(note.subject.folders[-1:]))
    found = Project.at(folder) if folder else project
    return found.path != project.path and found.is_at(note.subject)
