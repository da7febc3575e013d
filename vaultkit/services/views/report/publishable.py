"""Cuts a report down to what may be pushed, for one that is saved in the vault."""

import datetime
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, TypeVar

from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.record import record_path
from vaultkit.core.base.files import typed_path
from vaultkit.core.base.results.handoffs import Thread
from vaultkit.core.base.results.overview import Overview
from vaultkit.core.git.objects import CommitTree
from vaultkit.core.git.privacy import protecting_filters
from vaultkit.core.git.repo import Repo
from vaultkit.core.git.status import uncommitted_paths
from vaultkit.core.projects.project import Project
from vaultkit.services.saving.questions import ask_files
from vaultkit.services.views.overview.gather import total_coverage
from vaultkit.services.views.overview.labels import ALL_PROJECTS, source_labels
from vaultkit.services.views.overview.projects import KnownProjects
from vaultkit.services.views.report.summary import ReportContent
from vaultkit.services.views.report.timeline import History, timeline_of

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T", bound="DataclassInstance")

_LEFT_OUT = (
    "This report is saved in the vault, so it leaves out what is not committed or stays on this "
    "machine, and any warnings. `vaultkit report` shows all of it."
)
_NOT_ACCEPTED = "From notes only: it is not accepted"
_OF_A_HANDOFF = "project path task date branch machine next blockers is_blocked"
_OF_ITS_AGE = "commits_since overtaken_count close_command"
_OF_A_CHECKOUT = (
    "project machine branch unpushed uncommitted seen path is_checked_out has_remote is_here "
    "is_shared is_kept_local committed"
)


def _judged(value: T, kept: str = "", **given: Any) -> T:
    """Copy a result with the fields that `kept` names, and those that are given.

    Every other field is emptied, so one that a result gains is not published until it is named.
    """
    others = {field.name for field in fields(value)} - {*kept.split(), *given}
    return replace(value, **given, **{name: _empty(getattr(value, name)) for name in others})


def _empty(value: object) -> object:
    return type(value)() if type(value) in (str, int, bool, tuple, list, dict) else None


def _asks_in_secret(folder: str) -> bool:
    """Say whether a filter encrypts a folder's ASK.md in its own repository."""
    files = [file.resolve() for file in ask_files([typed_path(folder)]).values()]
    return any((r := Repo.find(f.parent)) and protecting_filters(r, [f.name]) for f in files)


class Publishable:
    """Filters a report to accepted projects and committed files, unencrypted unless it is too."""

    def __init__(self, known: KnownProjects, histories: list[History], report: str) -> None:
        """`report` is the report's own path in the vault."""
        self.context = context = known.survey.context
        self.shown = set(known.survey.index.files)
        # Questions and the state of repositories travel under the filters of these files.
        carriers = [record_path(context.machine.name)]
        carriers += (f"{place.folder}/{INDEX_NAME}" for place in known.places)
        hidden: set[str] = set()
        if repo := Repo.find(context.root):
            self.shown &= CommitTree(repo, repo.commit_at("HEAD")).listing("").keys()
            filters = protecting_filters(repo, [*self.shown, *carriers, report])
            hidden = {path for path, name in filters.items() if name != filters.get(report)}
            self.shown -= hidden | set(uncommitted_paths(repo))
        self.is_as_hidden_as_the_mirror = hidden.isdisjoint(carriers)
        self.histories: list[History] = []
        self.of_accepted: set[str] = set()  # the notes of the accepted projects
        # The names of the accepted projects, and those that stand for no project.
        self.titles = {"", ALL_PROJECTS}
        for one in histories:
            notes = [(path, day) for path, day in one.notes if path in self.shown]
            if all(map(context.accepts, one.sources)):
                self.histories.append(replace(one, notes=notes))
                self.of_accepted.update(path for path, _ in notes)
                self.titles.add(one.title)
            elif notes:  # which the vault has already
                self.histories.append(History(one.title, [], notes, remark=_NOT_ACCEPTED))
        labels = source_labels(known.places, known.source_titles)
        for place in (place for place in known.places if not place.is_stopped):
            self.titles |= {known.source_titles[place.source], labels[place.folder]}

    def summary(self, whole: ReportContent, today: datetime.date) -> ReportContent:
        sessions = (replace(s, touches=self._only(s.touches)) for s in whole.sessions)
        unlinked = (replace(s, linked_from=self._only(s.linked_from)) for s in whole.unlinked)
        cut = _judged(
            whole,
            "vault made index memory_verdict",
            sessions=tuple(one for one in sessions if one.path in self.shown),
            unlinked=tuple(one for one in unlinked if one.path in self.shown),
            clusters=tuple(one for one in map(self._only, whole.clusters) if len(one) > 1),
            overview=self._overview(whole.overview),
            timeline=timeline_of(self.histories, today),
        )
        if cut == whole:
            return whole
        if cut.overview.projects != whole.overview.projects or whole.overview.warnings:
            cut = replace(cut, memory_verdict="Not all can be shown here. Run `vaultkit check`.")
        return replace(cut, warnings=(_LEFT_OUT,))

    def _overview(self, whole: Overview) -> Overview:
        # A finding's words can quote git's errors, any project's code, or a private note.
        of_vault = (
            _judged(one, "code severity command title", message=f"{one.title}.")
            for one in whole.findings
        )
        memory = tuple(
            _judged(one, "project repo coverage")
            for one in whole.memory
            if one.project in self.titles and (one.repo is None or self._accepts(one.repo))
        )
        return _judged(
            whole,
            "since",
            findings=tuple(dict.fromkeys(of_vault)),
            threads=tuple(self._thread(one) for one in whole.threads if one.path in self.shown),
            proposals=tuple(
                _judged(one, "id title why consequence date path project repo")
                for one in whole.proposals
                if one.path in self.shown
            ),
            sessions=tuple(
                _judged(one, "project path title date")
                for one in whole.sessions
                if one.path in self.shown
            ),
            questions=tuple(
                _judged(one, "project repo id text date machine")
                for one in whole.questions
                if self.is_as_hidden_as_the_mirror
                and self._accepts(one.repo)
                and not _asks_in_secret(one.repo)
            ),
            repositories=tuple(
                _judged(one, _OF_A_CHECKOUT)
                for one in whole.repositories
                if self.is_as_hidden_as_the_mirror and one.is_shared and one.project in self.titles
            ),
            # Of these findings, a report gives only the number that have each code.
            projects=tuple(one for one in whole.projects if one.project in self.titles),
            memory=memory,
            coverage=total_coverage(memory),
        )

    def _thread(self, thread: Thread) -> Thread:
        if thread.path not in self.of_accepted:
            return _judged(thread, _OF_A_HANDOFF)
        # The subjects of a project's commits were never sent, so only their ids are given.
        ids = {
            name: tuple(commit.split()[0] for commit in getattr(thread, name))
            for name in ("overtaken_by", "maybe_overtaken_by")
        }
        return _judged(thread, f"{_OF_A_HANDOFF} {_OF_ITS_AGE}", **ids)

    def _accepts(self, repo: str) -> bool:
        return self.context.accepts(Project.at(typed_path(repo)))

    def _only(self, paths: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(path for path in paths if path in self.shown)
