"""Asks git what has followed each open thread, within a time limit and once for each commit."""

import time
from functools import partial
from pathlib import Path
from typing import Any

from vaultkit.content.handoffs.threads import Age, FiledHandoff, Threads
from vaultkit.core.base.cache import Cache
from vaultkit.core.base.checkouts import stamp_of
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import within
from vaultkit.core.base.text import plural, some
from vaultkit.core.git.info import ref_files, repo_info
from vaultkit.core.git.project import ProjectRepo
from vaultkit.core.git.project_history import ProjectHistory
from vaultkit.core.git.runner import GitError
from vaultkit.core.projects.addresses import folder_here
from vaultkit.core.projects.project import Project

AGEING_SECONDS = 3.0
_MAX_CACHED = 400


class Ageing:
    """Sets the `age` of handoffs. All the projects that it is given share one time limit."""

    def __init__(self, warnings: list[str]) -> None:
        self._warnings = warnings
        self._seconds_left = AGEING_SECONDS
        self._unread: list[str] = []
        self._warning = ""

    def mark(self, threads: Threads, folder: Path | None) -> None:
        """Age a project's open threads in its checkout. An overtaken one hides no older one."""
        self.date(threads.open, folder)
        hidden: list[FiledHandoff] = []
        for branch in {one.summary.branch for one in threads.open if one.age.is_overtaken}:
            rest = [one for one in threads.all if one.is_on(branch) and not one.age.is_overtaken]
            hidden += [one for one in rest[:1] if one in threads.quiet and one not in hidden]
        self.date(hidden, folder)
        for handoff in (one for one in hidden if one.has_step and not one.age.is_overtaken):
            threads.quiet.remove(handoff)
            threads.open = sorted([*threads.open, handoff], key=threads.all.index)

    def date(self, handoffs: list[FiledHandoff], folder: Path | None) -> None:
        """Age these handoffs. One whose repository is not on this machine is left as it is."""
        here = Project.at(folder) if folder and handoffs else None
        by_checkout: dict[Path, list[FiledHandoff]] = {}
        for handoff in handoffs:
            if folder and here and (place := _place_of(handoff, here, folder)):
                by_checkout.setdefault(place, []).append(handoff)
        for place, own in by_checkout.items():
            info = repo_info(place)
            if info and info.work_tree and not info.problem:
                self._date_in(ProjectRepo(info.work_tree, info.git_dir, info.common_dir, ""), own)

    def _date_in(self, repo: ProjectRepo, handoffs: list[FiledHandoff]) -> None:
        refs = stamp_of(ref_files(repo.top))
        with Cache(repo.top, "thread-ages", _MAX_CACHED) as cache:
            for handoff in handoffs:
                summary = handoff.summary
                key = (str(handoff.path), summary.digest, summary.written_by)
                ask = partial(self._in_time, partial(_ask, repo, handoff, cache, key))
                try:
                    # While no ref has moved, git is not even asked for the branch's commit.
                    handoff.age = Age(*cache.get(("refs", key), refs, ask))
                except (GitError, TimeoutError, VaultkitError) as error:
                    handoff.age = Age(is_known=False)
                    self._failed(repo.top.name, error)

    def _failed(self, name: str, error: Exception) -> None:
        """Keep one warning for all projects, since a brief never cuts its warnings."""
        if self._warning in self._warnings:
            self._warnings.remove(self._warning)
        self._unread.append(name)
        self._warning = (
            f"Git could not say what has followed {plural(len(self._unread), 'handoff')} of "
            f"{some(list(dict.fromkeys(self._unread)))}, which may be overtaken: {error}"
        )
        self._warnings.append(self._warning)

    def _in_time(self, ask: "partial[tuple[Any, ...]]") -> tuple[Any, ...]:
        if self._seconds_left <= 0:
            raise TimeoutError("its time ran out. Each run reads more of them.")
        began = time.monotonic()
        try:
            return within(self._seconds_left, ask)
        finally:
            self._seconds_left -= time.monotonic() - began


def _place_of(handoff: FiledHandoff, here: Project, folder: Path) -> Path | None:
    """Return a folder in the handoff's own repository."""
    if not handoff.is_of_another_repository(here, folder):
        return folder
    subject = handoff.summary.subject
    other = folder_here("".join(subject.folders[-1:]))
    return other if other and Project.at(other).owns(subject) else None


def _ask(repo: ProjectRepo, handoff: FiledHandoff, cache: Cache, key: object) -> tuple[Any, ...]:
    commit = handoff.summary.commit
    tips = repo.tips_after(handoff.summary.branch, commit)
    if tips == [commit]:
        return tuple(Age(has_commit=True))
    is_here = bool(commit and repo.commit_at(commit))
    age: tuple[Any, ...] = cache.get(
        key, (tips, is_here), lambda: tuple(_read(repo, handoff, tips))
    )
    return tuple(Age(*age)._replace(has_commit=is_here))


def _read(repo: ProjectRepo, handoff: FiledHandoff, tips: list[str]) -> Age:
    summary, note = handoff.summary, handoff.document
    if note is None:
        raise GitError(f"{handoff.label} cannot be read now.")
    known, written = summary.commit, summary.written_by
    # A handoff among the project's files is no older than the commit that last changed it.
    is_own_file = not summary.kind and handoff.path.is_relative_to(repo.top)
    if is_own_file and (own := repo.last_commit(str(handoff.path))):
        known, written = own.id, own.time
    commits = repo.commits_after(known, written, tips) if tips else []
    if not commits:
        return Age()
    from vaultkit.services.views.brief.evidence import age_of  # most briefs never need it

    return age_of(note, written, commits, ProjectHistory(repo.top))
