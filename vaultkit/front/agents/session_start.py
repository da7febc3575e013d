"""`hook session-start`: updates agent memory if auto-sync is on, and gives the brief."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from vaultkit.content.memory.folder import read_project_memory
from vaultkit.core.base.text import one_line
from vaultkit.core.context import unattended_context, unattended_vault
from vaultkit.core.git.repo import Repo
from vaultkit.core.projects.project import note_visit
from vaultkit.core.secrets.masker import masked
from vaultkit.front.agents import recall
from vaultkit.front.agents.hooks import Event, notice
from vaultkit.front.agents.session_end import background_sync
from vaultkit.front.agents.worker import start_worker
from vaultkit.services.saving import auto_sync
from vaultkit.vault import Vault

PULL_SECONDS = 2.0


def lines_for(event: Event, vault: str | None) -> list[str]:
    news = list(map(notice, masked(_catch_up(vault))))
    recall.get_ready(vault)
    # Only Claude Code loads memory by itself. A Codex that it has started inherits its variables.
    is_claude = event.get("session_id") == os.environ.get("CLAUDE_CODE_SESSION_ID")
    brief = Vault(unattended_vault(vault)).brief(memory_index=not is_claude)
    if brief.has_content:
        return [*news, brief.text]
    lines = brief.warnings or [f"No handoff or notes for {brief.project} yet."]
    # A brief bounds its own warnings, and a cut would lose the commands at the end of a question.
    return [*news, *(f"vaultkit: {one_line(line)}" for line in lines)]


def _catch_up(vault: str | None) -> list[str]:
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
    age, sync = auto_sync.staleness(repo), start_worker(background_sync, vault or "")
    with suppress(subprocess.TimeoutExpired):
        sync.wait(PULL_SECONDS)
    if sync.returncode is None:
        return [f"The pull goes on in the background, so this brief and your memory may be {age}."]
    if auto_sync.staleness(repo):
        return [f"The vault could not be pulled, so this brief and your memory are {age}."]
    return []
