"""Cuts a report down to what may be pushed, for one that is saved in the vault."""

from dataclasses import dataclass, replace
from pathlib import Path

from vaultkit.content.handoffs.layout import reported
from vaultkit.core.base.files import typed_path
from vaultkit.core.base.results.checks import Finding
from vaultkit.core.base.results.overview import Overview
from vaultkit.core.context import Context
from vaultkit.core.git.objects import CommitTree
from vaultkit.core.git.privacy import protecting_filters
from vaultkit.core.git.repo import Repo
from vaultkit.core.git.status import uncommitted_paths
from vaultkit.core.index.walk import is_note
from vaultkit.core.notes.names import stem_of
from vaultkit.core.projects.project import Project
from vaultkit.services.checks.finding import codes_of, run_text
from vaultkit.services.views.overview.projects import Activity, ProjectActivity
from vaultkit.services.views.report.summary import ReportContent

_LEFT_OUT = (
    "This report is saved in the vault, so it leaves out what is not committed or stays on this "
    "machine, and any warnings. `vaultkit report` shows all of it."
)


def _unquoted(item: Finding) -> Finding:
    """Take the words out of a review's finding: it can quote any project's code, or any note."""
    if item.code not in codes_of("reviewed"):
        return item
    fix = f"{run_text('check', '--only', item.code)} gives the words and the proof."
    return replace(item, message=f"{item.title}.", fix=fix, target=None, replacement=None)


@dataclass
class Publishable:
    """Filters a report to the files that are committed, and unencrypted unless it is too."""

    context: Context
    shown: set[str]
    hidden_names: set[str]

    @classmethod
    def beside(cls, context: Context, report: str, files: list[str]) -> "Publishable":
        """`report` is the report's own path in the vault, and `files` are all the vault's files."""
        shown = set(files)
        if repo := Repo.find(context.root):
            shown &= CommitTree(repo, repo.commit_at("HEAD")).listing("").keys()
        names = {stem_of(path) for path in files if is_note(path)} - set(map(stem_of, shown))
        if repo:
            filters = protecting_filters(repo, [*shown, report])
            shown -= {path for path, name in filters.items() if name != filters.get(report)}
            shown -= set(uncommitted_paths(repo))
        return cls(context, shown, names)

    def activity(self, activity: Activity) -> Activity:
        projects = [
            ProjectActivity(
                group.project,
                [one for one in group.handoffs if self._is_shown(one.path)],
                [one for one in group.threads if one.path in self.shown],
                [one for one in group.sessions if one.path in self.shown],
            )
            for group in activity.projects
        ]
        loose = [one for one in activity.loose_sessions if one.path in self.shown]
        return Activity(projects, loose, [])

    def summary(self, whole: ReportContent) -> ReportContent:
        sessions = (replace(s, touches=self._only(s.touches)) for s in whole.sessions)
        unlinked = (replace(s, linked_from=self._only(s.linked_from)) for s in whole.unlinked)
        cut = replace(
            whole,
            sessions=tuple(one for one in sessions if one.path in self.shown),
            unlinked=tuple(one for one in unlinked if one.path in self.shown),
            clusters=tuple(one for one in map(self._only, whole.clusters) if len(one) > 1),
            overview=self._overview(whole.overview),
            warnings=(),
        )
        if cut == whole:
            return whole
        if cut.overview.projects != whole.overview.projects or whole.overview.warnings:
            cut = replace(cut, memory_verdict="Not all can be shown here. Run `vaultkit check`.")
        return replace(cut, warnings=(_LEFT_OUT,))

    def _overview(self, whole: Overview) -> Overview:
        def accepts(repo: str | None) -> bool:
            return repo is None or self.context.accepts(Project.at(typed_path(repo)))

        health = (
            replace(one, findings=tuple(map(_unquoted, filter(self._may_quote, one.findings))))
            for one in whole.projects
        )
        # These can quote git's errors, and name a queued note or a folder of this machine.
        of_vault = (
            replace(one, path=None, target=None, message=f"{one.title}.", fix="")
            for one in whole.findings
        )
        return replace(
            whole,
            findings=tuple(dict.fromkeys(of_vault)),
            threads=tuple(one for one in whole.threads if one.path in self.shown),
            questions=tuple(q for q in whole.questions if accepts(q.repo)),
            proposals=tuple(one for one in whole.proposals if one.path in self.shown),
            sessions=tuple(one for one in whole.sessions if one.path in self.shown),
            memory=tuple(one for one in whole.memory if accepts(one.repo)),
            projects=tuple(one for one in health if one.findings),
            warnings=(),
        )

    def _may_quote(self, finding: Finding) -> bool:
        """A finding quotes its own note, and may name another one as its evidence."""
        is_record = (finding.path or "").startswith(".vaultkit/")
        said = f"{finding.message} {finding.fix}"
        return (is_record or finding.path in self.shown) and not any(
            name in said for name in self.hidden_names
        )

    def _is_shown(self, file: Path) -> bool:
        return reported(self.context, file) in self.shown

    def _only(self, paths: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(path for path in paths if path in self.shown)
