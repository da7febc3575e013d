"""All the projects that a vault and this machine know, with what waits in each."""

import datetime
import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from vaultkit.content.handoffs.agent_files import agent_folder, open_questions
from vaultkit.content.handoffs.decision import proposal_from, read_proposals
from vaultkit.content.handoffs.drive import DriveError
from vaultkit.content.handoffs.journal import ASK
from vaultkit.content.handoffs.layout import open_continuity, reported
from vaultkit.content.handoffs.stated import subject_of
from vaultkit.content.memory.claude.locate import slug
from vaultkit.content.memory.mirror import every_sighting
from vaultkit.content.memory.places import Place, known_folders
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import home_relative, map_with_timeout
from vaultkit.core.base.results.handoffs import Proposal, Thread
from vaultkit.core.base.results.overview import OpenQuestion, RecentSession
from vaultkit.core.projects.project import Project
from vaultkit.core.projects.subject import Subject
from vaultkit.services.checks.survey import Survey
from vaultkit.services.views.brief.activity import Activity, read_activity
from vaultkit.services.views.brief.quoting import Masker
from vaultkit.services.views.overview.asked import folders_with_questions


@dataclass
class Estate:
    """Each part is read when it is first needed. What cannot be read goes into `warnings`."""

    survey: Survey
    warnings: list[str] = field(default_factory=list)

    @property
    def places(self) -> list[Place]:
        return self.survey.standing.sources

    @cached_property
    def activity(self) -> Activity:
        checkouts = [p.checkout.also_seen(every_sighting(p)) for p in self.places if p.checkout]
        activity = read_activity(self.survey.context, checkouts)
        self.warnings += activity.warnings
        return activity

    @cached_property
    def threads(self) -> list[Thread]:
        """The open threads: the blocked ones first, and then the newest."""
        threads = [thread for group in self.activity.projects for thread in group.threads]
        return sorted(threads, key=lambda thread: (thread.is_blocked, thread.date), reverse=True)

    @cached_property
    def questions(self) -> list[OpenQuestion]:
        """The open questions in every known repository, the one that has waited longest first."""
        context, found = self.survey.context, []
        masker = Masker(context.root)
        for folder in self._folders_that_ask():
            try:
                questions = open_questions(context, folder)
            except VaultkitError as error:
                self.warnings.append(str(error))
                continue
            project, repo = self.title_of(Project.at(folder)), home_relative(folder)
            found += [
                OpenQuestion(project, repo, question.id, masker.whole(question.text), question.date)
                for question in questions
            ]
        masker.save()
        return sorted(found, key=lambda question: question.date or datetime.date.max)

    @cached_property
    def proposals(self) -> list[Proposal]:
        context = self.survey.context
        try:
            drive = open_continuity(context)
            notes = read_proposals(drive)
        except DriveError as error:
            self.warnings.append(str(error))
            return []
        self.warnings += drive.warnings()
        return [
            replace(
                proposal_from(note, path),
                path=reported(context, drive.root / path),
                project=self._title_here(subject_of(note)) or note.get("project"),
            )
            for path, (note, _) in notes.items()
        ]

    def _title_here(self, subject: Subject) -> str | None:
        """Name a note's project as this machine does. Its folder may have another name here."""
        projects = (group.project for group in self.activity.projects if subject.is_stated)
        return next((project.title for project in projects if project.owns(subject)), None)

    def sessions_since(self, day: datetime.date) -> list[RecentSession]:
        """Return the sessions of this day and later, newest first."""
        owned = [(one.project.title, s) for one in self.activity.projects for s in one.sessions]
        owned += [("", session) for session in self.activity.loose_sessions]
        recent = [(project, session) for project, session in owned if session.day >= day]
        recent.sort(key=lambda pair: pair[1].order, reverse=True)
        return [
            RecentSession(project, one.path, one.title or Path(one.path).stem, one.day)
            for project, one in recent
        ]

    def title_of(self, project: Project) -> str:
        """Return the name that handoffs and sessions give this project, which may be a note's."""
        return self._titles.get(project.root) or project.title

    @cached_property
    def source_titles(self) -> dict[str, str]:
        """The title of each mirrored project, by the name of its source."""
        return {
            place.source: "home"
            if place.is_home
            else self.title_of(place.checkout or Project.recorded(place.path))
            for place in self.places
        }

    def audit_only(self, titles: set[str]) -> None:
        """Leave other projects' memory out of the audit, and so out of its warnings."""
        standing = self.survey.standing
        keys = {place.key for place in self.places if self.source_titles[place.source] in titles}
        standing.memories = [memory for memory in standing.memories if memory.source in keys]

    @cached_property
    def _titles(self) -> dict[Path | None, str]:
        projects = (group.project for group in self.activity.projects)
        return {project.root: project.title for project in projects if project.root}

    def _folders_that_ask(self) -> list[Path]:
        """Return the known folders that have an `ASK.md`, in any letter case, once each."""
        roots = [group.project.root for group in self.activity.projects]
        placed = {slug(root) for root in roots if root}
        known = [*roots, *known_folders(placed), *folders_with_questions()]
        known += [agent_folder(None), self.survey.context.root]

        def real_path_if_asking(folder: Path) -> Path | None:
            is_asking = any(name.lower() == ASK.lower() for name in os.listdir(folder))  # noqa: PTH208
            return folder.resolve() if is_asking else None

        found = map_with_timeout(real_path_if_asking, filter(None, known))
        return list(dict.fromkeys(filter(None, found.values())))
