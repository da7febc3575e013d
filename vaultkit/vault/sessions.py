"""Session notes and git sync."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vaultkit.vault.base import VaultBase, as_list

if TYPE_CHECKING:
    import datetime
    import os

    from vaultkit.workflows.init import InitResult
    from vaultkit.workflows.link import LinkResult
    from vaultkit.workflows.status import Status
    from vaultkit.workflows.sync import SyncResult
    from vaultkit.workflows.update import UpdateResult

    PathLike = str | os.PathLike[str]


class SessionMethods(VaultBase):
    @staticmethod
    def init(
        path: PathLike | None = None,
        *,
        memory: Sequence[PathLike] = (),
        all_memory: bool = False,
        continuity: PathLike | None = None,
        fallback: PathLike | None = None,
        name: str | None = None,
        branch: str | None = None,
        default: bool = False,
        push: bool = True,
        dry_run: bool = False,
    ) -> InitResult:
        """Create the vault at `path`, or adopt it and detect its layout."""
        from vaultkit.workflows.init import Choices, init

        choices = Choices(
            memory=as_list(memory),
            all_memory=all_memory,
            continuity=continuity,
            fallback=fallback,
            name=name,
            branch=branch,
            default=default,
        )
        return init(path, choices, push=push, dry_run=dry_run)

    def update(
        self,
        title: str,
        body: str = "",
        *,
        date: datetime.date | str | None = None,
        project: str | None = None,
        verified: str | None = None,
        supersedes: Sequence[PathLike] = (),
        include: Sequence[PathLike] = (),
        push: bool = True,
        dry_run: bool = False,
    ) -> UpdateResult:
        """Write a session note, link it from the index, refresh the mirror, commit and push."""
        from vaultkit.workflows.update import update

        return update(
            self._context(),
            title,
            body,
            date=date,
            project=project,
            verified=verified,
            supersedes=as_list(supersedes),
            include=as_list(include),
            push=push,
            dry_run=dry_run,
        )

    def sync(
        self,
        *,
        include: Sequence[PathLike] = (),
        all: bool = False,
        push: bool = True,
        dry_run: bool = False,
    ) -> SyncResult:
        """Finish queued work, deliver parked handoffs, refresh the mirror, pull and push."""
        from vaultkit.workflows.sync import sync

        return sync(
            self._context(), include=as_list(include), everything=all, push=push, dry_run=dry_run
        )

    def link(
        self,
        notes: Sequence[PathLike] = (),
        *,
        include: Sequence[PathLike] = (),
        push: bool = True,
        dry_run: bool = False,
    ) -> LinkResult:
        """Add these sessions to the index, or else every unlinked one; commit and push."""
        from vaultkit.workflows.link import link

        return link(
            self._context(), as_list(notes), include=as_list(include), push=push, dry_run=dry_run
        )

    def status(self) -> Status:
        """Uncommitted, unpushed and queued work, the mirror's age, and open questions."""
        from vaultkit.workflows.status import status

        return status(self._context())
