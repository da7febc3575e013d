"""`close`: ends an open thread with a small note of its own. The handoff stays as it is."""

from pathlib import Path

from vaultkit.commands.start import start_run
from vaultkit.content.handoffs.drive import WRITE_SECONDS
from vaultkit.content.handoffs.layout import CLOSED, open_continuity, reported
from vaultkit.content.handoffs.private import private_drive, stays_here
from vaultkit.content.handoffs.threads import closing_note
from vaultkit.core.base.arguments import PathLike, existing_folder, require_text
from vaultkit.core.base.results.handoffs import CloseResult
from vaultkit.core.notes.names import slugify
from vaultkit.core.secrets.finding import warm_up
from vaultkit.services.saving.store import store, store_privately
from vaultkit.services.views.brief.history import read_history
from vaultkit.services.views.brief.naming import handoff_named


def close(
    vault: Path, handoff: PathLike, *, reason: str = "", push: bool = True, dry_run: bool = False
) -> CloseResult:
    """End an open thread, given by its handoff's path, file name or task."""
    run = start_run(vault, push, dry_run)
    name = str(handoff)
    warm_up()
    context = run.context
    require_text({"HANDOFF": name}, "Give the handoff's path, file name or task.", more=reason)
    run.refuse_secrets({"HANDOFF": name, "--reason": reason})
    drive = open_continuity(context, WRITE_SECONDS)
    history = read_history(context, existing_folder(None))
    thread = handoff_named(history, name)
    closed = reported(context, thread.path)
    if thread.summary.is_done or thread.key in history.filed.ended_keys:
        run.warn(f"{thread.label} had ended already, so nothing was written.")
        return run.result(CloseResult, closed=closed)
    text = closing_note(thread, reason, run.machine, run.today)
    run.refuse_secrets({"the closing note": text})
    # Two machines that close one thread must not write one file.
    stem = f"{run.today}-{slugify(run.machine)[:24]}-closed-{slugify(thread.task)}"
    note = f"{CLOSED}/{stem}.md", text.encode()
    is_of_this_project = thread in history.threads.all
    if thread.path.is_relative_to(private_drive().root) or (
        is_of_this_project and stays_here(context, history.here)
    ):
        store_privately(run, *note)
    else:
        store(run, drive, f"Close {thread.path.stem}", note)
    return run.result(CloseResult, closed=closed)
