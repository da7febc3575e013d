"""Writes to the continuity folder: through git inside the vault, with time limits outside it."""

from dataclasses import replace
from pathlib import Path

from vaultkit.content.handoffs.drive import WRITE_SECONDS, Drive
from vaultkit.content.handoffs.fields import plain_text
from vaultkit.content.handoffs.layout import is_external
from vaultkit.content.handoffs.private import is_excluded_handoff, private_drive
from vaultkit.core.base.files import home_relative, read_if_present
from vaultkit.core.base.results import WriteResult
from vaultkit.core.notes.names import numbered
from vaultkit.services.saving.run import Run


def store(
    run: Run,
    drive: Drive,
    message: str,
    new: tuple[str, bytes] | None,
    *,
    remove: str | None = None,
) -> Path:
    """Add a file that has passed the secret scan, then remove another. Nothing is overwritten.

    Returns the absolute path of the new file, or else of the removed one.
    """
    if not is_external(run.context):
        return _in_vault(run, drive, message, new, remove)
    path = remove or ""
    if new:
        path = free_name(drive, *new) if run.dry_run else drive.write_new(*new)
    if not run.dry_run:
        if remove:
            drive.remove(remove)
        run.add(WriteResult(landed=True))
    return drive.root / path


def store_privately(run: Run, path: str, data: bytes) -> Path:
    """Keep an excluded project's note on this machine, and return its absolute path."""
    drive = private_drive(WRITE_SECONDS)
    run.warn(
        "The project is excluded (`vaultkit init --no-memory`), so this stays on this machine, in "
        f"{home_relative(drive.root)}. Briefs here read it."
    )
    if run.dry_run:
        return drive.root / path
    drive.attempt("create", "", lambda: drive.root.mkdir(parents=True, exist_ok=True))
    stored = drive.write_new(path, data)
    run.add(WriteResult(landed=True))
    return drive.root / stored


def withdraw_queued_handoffs(run: Run) -> None:
    """Keep on this machine the queued handoffs of projects that have been excluded since."""
    from vaultkit.core.git.branch import queue_for

    context = run.context
    queue, folder = queue_for(context.root, run.repo), f"{context.settings.continuity}/"
    for request in queue.read()[0]:
        for add in (add for add in request.change.adds if add.path.startswith(folder)):
            if is_excluded_handoff(context, add.data):
                kept = run.side_run()
                store_privately(kept, add.path.removeprefix(folder), add.data)
                run.warn(*kept.outcome.warnings)
                shown = context.root / request.shown.get(add.path, add.path)
                if request.shown and read_if_present(shown) == add.data:
                    shown.unlink()
                queue.remove(request)


def free_name(drive: Drive, path: str, data: bytes) -> str:
    return next(name for name in numbered(drive.spelled(path)) if drive.read(name) in (None, data))


def _in_vault(
    run: Run, drive: Drive, message: str, new: tuple[str, bytes] | None, remove: str | None
) -> Path:
    from vaultkit.core.git.change import Add, Change, Edit

    folder = run.context.settings.continuity
    adds = (Add(f"{folder}/{drive.spelled(new[0])}", new[1]),) if new else ()
    edits = (Edit(f"{folder}/{remove}", drive.read(remove), None),) if remove else ()
    saved = run.save(Change(message, adds, edits))
    path = saved.names[adds[0].path] if adds else f"{folder}/{remove}"
    if new and saved.result.landed:
        held = drive.read(path.removeprefix(f"{folder}/")) or b""
        if plain_text(held) != plain_text(new[1]):  # git may change line ends
            warning = f"{path} was saved, but does not read back as written. Look at it."
            run.add(replace(saved.result, landed=False, finished=False, warnings=(warning,)))
    return run.context.root / path
