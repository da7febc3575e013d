"""Sorts the notes of many projects into those projects."""

from collections.abc import Hashable, Iterable, Sequence

from vaultkit.projects.addresses import folder_here
from vaultkit.projects.described import ProjectNote, identify
from vaultkit.projects.project import Project
from vaultkit.projects.subject import Subject


class ProjectGroups:
    """Finds the project of each subject. A stated subject that fits none starts a new one."""

    def __init__(self, notes: Sequence[ProjectNote], known: Iterable[Project] = ()) -> None:
        self._notes = notes
        self._by_subject: dict[Hashable, Project | None] = {}
        self.projects: list[Project] = []
        for project in known:
            if not project.find_among(self.projects):
                self._start(project)

    def learn(self, subjects: Iterable[Subject]) -> None:
        """Start with the subjects that know their project best, so that vaguer ones can join."""
        for subject in sorted(subjects, key=lambda one: (not one.is_exact, not one.is_stated)):
            self.project_of(subject)

    def project_of(self, subject: Subject) -> Project | None:
        key = (*subject[:3], *map(tuple, (subject.names, subject.folders, subject.remotes)))
        if key not in self._by_subject:
            project = next((project for project in self.projects if project.owns(subject)), None)
            if project is None and subject.is_stated:
                project = self._start(_stated_project(subject))
            self._by_subject[key] = project
        return self._by_subject[key]

    def _start(self, project: Project) -> Project:
        chosen = project.title if project.is_chosen else None
        self.projects.append(identify(project, chosen, self._notes).project)
        return self.projects[-1]


def _stated_project(subject: Subject) -> Project:
    """Return the project that a subject states, with its checkout if that is here."""
    if not subject.folders and not subject.remotes:
        return Project.named(subject.project or subject.names[0])
    # The last folder is the main checkout, where the first is a linked worktree.
    recorded = Project.recorded("".join(subject.folders[-1:]), "".join(subject.remotes[:1]))
    if subject.project and subject.project not in recorded.names and not subject.remotes:
        return Project.named(subject.project)  # work outside git, filed with `--project`
    folder = folder_here(recorded.path)
    if folder and (found := Project.at(folder)).is_at(subject):
        is_other = found.remote and recorded.remote and not found.is_same(recorded)
        if not is_other:
            return found
    return recorded
