"""`hook stop`: asks a conversation, once, to write down real work while it knows its dead ends.

It runs after every reply, so each question comes after those that cost less.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from vaultkit.content.conversations import record
from vaultkit.content.conversations.client import is_headless_claude
from vaultkit.core.base.checkouts import checkout_top
from vaultkit.core.base.text import counted
from vaultkit.core.git.baseline import Baseline, changed_at
from vaultkit.front.agents.hooks import Event, context_or_none

if TYPE_CHECKING:
    from vaultkit.core.context import Context
    from vaultkit.core.git.activity import Activity

# Any one of these is real work.
_MIN_COMMITS, _MIN_FILES, _MIN_LINES = 2, 3, 30


def lines_for(event: Event, vault: str | None) -> list[str]:
    conversation = record.load(record.own_key())
    if conversation is None:
        return []
    checkout = str(checkout_top(Path.cwd()) or "")
    if conversation.has_ended or checkout != conversation.checkout:
        conversation = conversation._replace(checkout=checkout)
        conversation.save()
    client, baseline = conversation.client, conversation.baseline
    is_planning = event.get("permission_mode") == "plan"  # it may write nothing
    if conversation.is_settled or event.get("stop_hook_active") or is_planning:
        return []
    is_headless = client.is_headless or (client.agent != "codex" and is_headless_claude())
    if baseline.uncommitted is None or (is_headless and not _is_unattended(client.agent)):
        return []
    from vaultkit.core.git.activity import activity_since

    for top in map(Path, dict.fromkeys(filter(None, (checkout, baseline.top)))):
        # In a repository of the whole home folder, the client's own files change all the time.
        if Path.home().resolve().is_relative_to(top):
            continue
        work = activity_since(baseline, top)
        context = context_or_none(vault) if _is_real(work) else None
        if context and not context.root.is_relative_to(top):  # the vault's changes are notes
            # If this cannot be saved, nothing is asked, or it would be asked after every reply.
            conversation._replace(is_settled=True).save()
            if _wrote_by_hand(work, baseline, top):
                return []
            lines = _request(work, top, context)
            # A program takes the last message for the result.
            return [*lines, "Then give your final answer again."] if is_headless else lines
    return []


def _is_unattended(agent: str) -> bool:
    from vaultkit.services.setup.choices import read_choices

    return read_choices(agent or "claude").unattended


def _is_real(work: "Activity") -> bool:
    is_large = len(work.files) >= _MIN_FILES or sum(work.files.values()) >= _MIN_LINES
    return is_large or work.commits >= _MIN_COMMITS


def _request(work: "Activity", top: Path, context: "Context") -> list[str]:
    """Word it by what git shows, since another agent or the user may have done the work."""
    from vaultkit.core.projects.project import Project

    counts = counted({"commit": work.commits, "changed file": len(work.files)})
    place = "this checkout" if top == checkout_top(Path.cwd()) else "its first checkout"
    lines = [
        f"vaultkit: since this conversation began, git shows {' and '.join(counts)} in {place}, "
        "and the conversation has written no note or handoff.",
        "If that work is yours, write it down now, above all the dead ends: what you tried that "
        "did not work, and why. Nothing else records them.",
        "Use vaultkit's MCP tool `handoff`, or run `vaultkit handoff TASK --status … --next … "
        "--blockers … --ran … --body …`, with the dead ends in the body. Add `--done` if the "
        "work is finished.",
    ]
    if not context.keeps_private(Project.at(top)):
        lines[-1] += " A session note, by `update`, serves as well."
    way_out = "If it is someone else's, or the user wants no note, write nothing and say so."
    return [*lines, f"{way_out} This is asked only once."]


def _wrote_by_hand(work: "Activity", baseline: Baseline, top: Path) -> bool:
    """Say whether the checkout's own handoff file or log is among the work, or ignored and new."""
    from vaultkit.content.handoffs.journal import NOTES
    from vaultkit.core.git import reader
    from vaultkit.services.views.brief.handoffs import handoffs_in_repository

    files = []
    for folder in {top, Path.cwd() if Path.cwd().is_relative_to(top) else top}:
        files += [folder / NOTES, *(one.path for one in handoffs_in_repository(folder, None, []))]
    new = (file for file in files if changed_at(file, missing_too=False) > baseline.moment)
    paths = {file.relative_to(top).as_posix() for file in new}
    return bool(paths & work.files.keys() or reader.ignored(reader.offline(top), paths))
