"""Writes to the continuity folder: through git inside the vault, with time limits outside it."""

from dataclasses import dataclass, replace
from pathlib import Path

from vaultkit.context import Context
from vaultkit.continuity.drive import Drive
from vaultkit.continuity.fields import plain_text
from vaultkit.continuity.layout import is_external
from vaultkit.notes.names import numbered
from vaultkit.results import WriteResult


@dataclass(frozen=True, kw_only=True)
class Stored(WriteResult):
    """`path` is absolute. `commit` and `pushed` apply to a continuity folder inside the vault."""

    path: Path


def store(
    context: Context,
    drive: Drive,
    message: str,
    new: tuple[str, bytes] | None,
    *,
    remove: str | None = None,
    push: bool,
    dry_run: bool,
) -> Stored:
    """Add a file that has passed the secret scan, then remove another. Nothing is overwritten."""
    if not is_external(context):
        return _in_vault(context, drive, message, new, remove, push, dry_run)
    path = remove or ""
    if new:
        path = free_name(drive, *new) if dry_run else drive.write_new(*new)
    if remove and not dry_run:
        drive.remove(remove)
    return Stored(path=drive.root / path, landed=not dry_run, dry_run=dry_run)


def free_name(drive: Drive, path: str, data: bytes) -> str:
    return next(name for name in numbered(drive.spelled(path)) if drive.read(name) in (None, data))


def _in_vault(
    context: Context,
    drive: Drive,
    message: str,
    new: tuple[str, bytes] | None,
    remove: str | None,
    push: bool,
    dry_run: bool,
) -> Stored:
    from vaultkit.gitsync.change import Add, Change, Edit
    from vaultkit.workflows.save import save

    folder = context.settings.continuity
    adds = (Add(f"{folder}/{drive.spelled(new[0])}", new[1]),) if new else ()
    edits = (Edit(f"{folder}/{remove}", drive.read(remove), None),) if remove else ()
    saved = save(context, Change(message, adds, edits), push=push, dry_run=dry_run)
    path = saved.names[adds[0].path] if adds else f"{folder}/{remove}"
    stored = Stored(**vars(saved.result), path=context.root / path)
    if new and stored.landed:
        held = drive.read(path.removeprefix(f"{folder}/")) or b""
        if plain_text(held) != plain_text(new[1]):  # git may change line ends
            warning = f"{path} was saved, but does not read back as written. Look at it."
            return replace(
                stored, landed=False, finished=False, warnings=(*stored.warnings, warning)
            )
    return stored
