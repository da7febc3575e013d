"""`hook session-end`: records that the conversation is over, and starts a background sync."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from vaultkit.content.conversations import record
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import within
from vaultkit.core.context import Context, unattended_vault
from vaultkit.front.agents.hooks import Event, bad_event, enter_project, notice
from vaultkit.front.agents.worker import release_hook, start_worker

# The limit for each of two waits. The client allows the whole hook about a second.
_WAIT_SECONDS = 0.25


def lines_for(_: Event, vault: str | None, dry_run: bool = False) -> list[str]:
    """Sync even after a bad event or with a slow vault, since nobody would notice a skip."""
    if dry_run:
        return [notice(f"Would sync {unattended_vault(vault)} in the background.")]
    problem = ""
    try:
        within(_WAIT_SECONDS, partial(enter_project, _WAIT_SECONDS * 2))
    except VaultkitError as error:
        problem = error.message
    except TimeoutError:
        problem = bad_event().message
    record.note_active()
    record.end(record.own_key())
    try:
        within(_WAIT_SECONDS, partial(unattended_vault, vault))
    except TimeoutError:
        problem = "The vault is slow to answer."
    start_worker(_after_session, vault or "")
    return [notice(f"{problem} Syncing all the same.")] if problem else []


def _after_session(vault: str) -> None:
    record.tidy()
    background_sync(vault)


def sync_at_start(vault: str) -> None:
    """Pull for a session's start, and record this machine's work once that hook has ended."""
    background_sync(vault, after_pull=release_hook)


def background_sync(vault: str, after_pull: Callable[[], None] | None = None) -> None:
    """Sync, and record a failure. This runs in a worker, which alone needs these imports."""
    from vaultkit.commands.sync import sync_unattended
    from vaultkit.content.handoffs.journal import note_questions_here
    from vaultkit.core.base.config import Settings
    from vaultkit.core.projects.project import note_visit
    from vaultkit.services.saving.background import SYNC_SECONDS, run_recorded
    from vaultkit.vault import Vault

    def find_root() -> Path:
        try:
            return Vault(unattended_vault(vault or None)).path
        except FileNotFoundError:  # the session's worktree was removed as it ended
            os.chdir(os.sep)
            return Vault(unattended_vault(vault or None)).path

    root = within(SYNC_SECONDS, find_root)
    within(SYNC_SECONDS, note_visit)
    within(SYNC_SECONDS, note_questions_here)
    os.chdir(root)
    # The vault's settings are left to the sync, so that a broken file is recorded too.
    run_recorded(Context.of(root, Settings()), lambda: sync_unattended(root, after_pull))
