"""Brings agent memory up to date as a session starts, on a machine that has chosen auto-sync."""

import subprocess
from contextlib import suppress
from pathlib import Path

from vaultkit.agents.detached import start_sync
from vaultkit.context import unattended_context
from vaultkit.gitsync.repo import Repo
from vaultkit.memory.folder import read_project_memory
from vaultkit.projects.project import note_visit
from vaultkit.writing import auto_sync

PULL_SECONDS = 2.0


def catch_up(vault: str | None) -> list[str]:
    """Restore and pull for the session in the working directory. Returns lines for the agent."""
    note_visit()
    context = unattended_context(vault)
    if not context.consent.auto_sync:
        return auto_sync.announcements(context)
    before = read_project_memory(Path.cwd())
    repo = Repo.find(context.root)
    # During the person's own merge, the checkout may hold conflict markers.
    is_settled = repo is None or repo.operation() is None
    lines = auto_sync.restore_from_checkout(context) if is_settled else []
    if auto_sync.staleness(repo):
        lines += _pull(vault, repo)
    after = read_project_memory(Path.cwd())
    lines += auto_sync.arrivals(before.files, after.files, after.path)
    return lines + auto_sync.announcements(context)


def _pull(vault: str | None, repo: Repo | None) -> list[str]:
    """Start a sync, which restores too, and wait a moment for it."""
    age, sync = auto_sync.staleness(repo), start_sync(vault)
    with suppress(subprocess.TimeoutExpired):
        sync.wait(PULL_SECONDS)
    if sync.returncode is None:
        return [f"The pull goes on in the background, so this brief and your memory may be {age}."]
    if auto_sync.staleness(repo):
        return [f"The vault could not be pulled, so this brief and your memory are {age}."]
    return []
