"""Agent memory and its mirror."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vaultkit.vault.base import VaultBase, as_list

if TYPE_CHECKING:
    import datetime
    import os

    from vaultkit.workflows.prune import PruneResult
    from vaultkit.workflows.remember import RememberResult
    from vaultkit.workflows.resolve import ResolveResult
    from vaultkit.workflows.restore import RestoreResult


class MemoryMethods(VaultBase):
    def restore(self, *, push: bool = True, dry_run: bool = False) -> RestoreResult:
        """Bring this machine's agent memory up to date from the mirror."""
        from vaultkit.workflows.restore import restore

        return restore(self._context(), push=push, dry_run=dry_run)

    def resolve(
        self, note: str | os.PathLike[str], keep: str, *, push: bool = True, dry_run: bool = False
    ) -> ResolveResult:
        """Close a mirror conflict. `keep` is a machine's name, "mirror" or "both"."""
        from vaultkit.workflows.resolve import resolve

        return resolve(self._context(), note, keep, push=push, dry_run=dry_run)

    def prune(
        self,
        notes: Sequence[str | os.PathLike[str]] = (),
        *,
        reason: str,
        expired: bool = False,
        push: bool = True,
        dry_run: bool = False,
    ) -> PruneResult:
        """Move notes or facts to the archive, take them out of their index, and log why."""
        from vaultkit.workflows.prune import prune

        names = as_list(notes)
        return prune(
            self._context(), names, expired=expired, reason=reason, push=push, dry_run=dry_run
        )

    def remember(
        self,
        title: str,
        *,
        type: str,
        body: str,
        verified: str | None = None,
        check: str | None = None,
        expires: datetime.date | str | None = None,
        replaces: str | None = None,
        repo: str | os.PathLike[str] | None = None,
        force: bool = False,
        push: bool = True,
        dry_run: bool = False,
    ) -> RememberResult:
        """Write one fact to the agent memory of `repo`, or else of the working directory."""
        from vaultkit.memory.new_fact import NewFact
        from vaultkit.workflows.remember import remember

        return remember(
            self._context(),
            NewFact.of(title, type, body, verified, check, expires),
            replaces=replaces,
            repo=repo,
            force=force,
            push=push,
            dry_run=dry_run,
        )
