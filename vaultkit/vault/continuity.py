"""Handoffs, briefs, decisions and archives."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from vaultkit.vault.base import VaultBase

if TYPE_CHECKING:
    from vaultkit.continuity.decision import Proposal
    from vaultkit.workflows.archive import ArchiveResult
    from vaultkit.workflows.brief import Brief
    from vaultkit.workflows.decide import DecisionResult, Proposals
    from vaultkit.workflows.handoff import HandoffResult
    from vaultkit.workflows.questions import EntryResult

DEFAULT_BUDGET = 9_500
Folder = str | os.PathLike[str]


class ContinuityMethods(VaultBase):
    def handoff(
        self,
        task: str,
        *,
        agent: str = "",
        status: str = "",
        next: str = "",
        blockers: str = "",
        ran: Iterable[str] | str = (),
        verified: str | None = None,
        body: str | None = None,
        repo: Folder | None = None,
        since: str | None = None,
        changed: Iterable[str] | str = (),
        project: str | None = None,
        decisions: Iterable[str] | str = (),
        push: bool = True,
        dry_run: bool = False,
    ) -> HandoffResult:
        """Write a handoff and read it back, or park it if the continuity folder is away.

        `agent`, `status`, `next`, `blockers` and `ran` are required. Git supplies the rest
        from `repo`, which is the working directory by default.
        """
        from vaultkit.continuity.handoff import Handoff
        from vaultkit.workflows.handoff import handoff

        given = Handoff(
            task=task,
            agent=agent,
            status=status,
            next=next,
            blockers=blockers,
            ran=_texts(ran),
            verified=verified or "",
            body=body or "",
            changed=_texts(changed),
            project=project or "",
            decisions=_texts(decisions),
        )
        return handoff(self._context(), given, _path(repo), since, push, dry_run)

    def brief(
        self,
        *,
        project: str | None = None,
        repo: Folder | None = None,
        budget: int = DEFAULT_BUDGET,
    ) -> Brief:
        """What an agent with no context needs to know, held against git. Uses no network."""
        from vaultkit.workflows.brief import brief

        return brief(self._context(), project, _path(repo), budget)

    def decide(
        self,
        title: str,
        *,
        why: str = "",
        consequence: str = "",
        project: str | None = None,
        repo: Folder | None = None,
        push: bool = True,
        dry_run: bool = False,
    ) -> DecisionResult:
        """Propose a decision. With `repo`, it goes to that repository once it is confirmed."""
        from vaultkit.workflows.decide import decide

        return decide(self._context(), title, why, consequence, project, _path(repo), push, dry_run)

    def decisions(self) -> Proposals:
        """The proposals that wait for a human, oldest first."""
        from vaultkit.workflows.decide import decisions

        return decisions(self._context())

    def confirm(
        self,
        id: str,
        *,
        yes: bool = False,
        approve: Callable[[Proposal], bool] | None = None,
        repo: Folder | None = None,
        push: bool = True,
        dry_run: bool = False,
    ) -> DecisionResult:
        """Make a proposal a decision. `approve` asks the human; `yes` says that they agreed,
        and is refused inside Claude Code and Codex."""
        from vaultkit.workflows.decide import confirm

        return confirm(self._context(), id, yes, approve, _path(repo), push, dry_run)

    def archive(
        self, repo: Folder, *, project: str, to: Folder | None = None, dry_run: bool = False
    ) -> ArchiveResult:
        """Copy a repository to the continuity folder, or to `to`, and verify the copy."""
        from vaultkit.workflows.archive import archive

        return archive(self._context(), Path(repo), project, _path(to), dry_run)

    @staticmethod
    def verify_archive(folder: Folder) -> ArchiveResult:
        """Check an archive's checksums and bundle. Needs no vault."""
        from vaultkit.workflows.archive import verify_archive

        return verify_archive(Path(folder))

    @staticmethod
    def log(text: str, *, repo: Folder | None = None, dry_run: bool = False) -> EntryResult:
        """Append a dated entry to a repository's `NOTES.md`. Needs no vault."""
        from vaultkit.workflows.questions import log

        return log(text, _path(repo), dry_run)

    @staticmethod
    def ask(question: str, *, repo: Folder | None = None, dry_run: bool = False) -> EntryResult:
        """Queue a question for the human in a repository's `ASK.md`. Needs no vault."""
        from vaultkit.workflows.questions import ask

        return ask(question, _path(repo), dry_run)

    @staticmethod
    def answer(
        id: str, text: str, *, repo: Folder | None = None, dry_run: bool = False
    ) -> EntryResult:
        """Answer a question in `ASK.md`. An earlier answer stays. Needs no vault."""
        from vaultkit.workflows.questions import answer

        return answer(id, text, _path(repo), dry_run)


def _path(given: Folder | None) -> Path | None:
    return None if given is None else Path(given)


def _texts(given: Iterable[str] | str) -> tuple[str, ...]:
    return tuple(text for text in ([given] if isinstance(given, str) else given) if text.strip())
