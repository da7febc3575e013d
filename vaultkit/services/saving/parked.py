"""Handoffs that wait in the fallback folder until the continuity folder can be reached."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from vaultkit.content.handoffs.drive import WRITE_SECONDS, Drive, DriveError
from vaultkit.content.handoffs.layout import HANDOFFS, is_external, open_continuity
from vaultkit.content.handoffs.private import is_excluded_handoff
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import file_error, home_relative
from vaultkit.core.base.machine import state_folder
from vaultkit.core.base.text import plural
from vaultkit.core.context import Context
from vaultkit.services.saving.run import Run


@dataclass(frozen=True)
class Delivery:
    """The file names of the parked handoffs that were delivered, and of those that still wait."""

    delivered: tuple[str, ...] = ()
    waiting: tuple[str, ...] = ()


@dataclass(frozen=True)
class Parked:
    drive: Drive
    name: str
    data: bytes

    @property
    def path(self) -> Path:
        return self.drive.root / self.name


def park(context: Context, name: str, data: bytes) -> Path:
    """Keep a handoff in the chosen fallback, or in vaultkit's own if that is missing too."""
    *chosen, own = _fallbacks(context)
    for folder in chosen:
        drive = Drive(folder, WRITE_SECONDS)
        with suppress(DriveError):
            drive.attempt("create", "", partial(folder.mkdir, 0o700, exist_ok=True))
            return folder / drive.write_new(name, data)
    try:
        own.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise file_error("cannot-write", "The handoff was not saved.", error) from error
    return own / Drive(own, WRITE_SECONDS).write_new(name, data)


def find_parked(context: Context) -> tuple[list[Parked], list[str]]:
    """Return the parked handoffs, and warnings about what could not be read."""
    found: list[Parked] = []
    warnings: list[str] = []
    for folder in _fallbacks(context) if takes_parked(context) else ():
        drive = Drive(folder)
        try:
            if names := drive.notes(depth=1):
                found += _handoffs_among(drive, names)
        except DriveError as error:
            warnings.append(str(error))
        warnings += drive.warnings()
    return found, warnings


def parked_handoffs(context: Context) -> list[Path]:
    return [parked.path for parked in find_parked(context)[0]]


def deliver_parked(run: Run) -> Delivery:
    """Move the parked handoffs to the continuity folder. The run is told of those that stay."""
    context = run.context
    found, warnings = find_parked(context)
    delivered: list[Parked] = []
    if not found:
        run.warn(*warnings)
        return Delivery()
    try:
        drive = open_continuity(context, WRITE_SECONDS)
        for parked in found:
            if _deliver(run.side_run(), drive, parked, warnings):
                delivered.append(parked)
    except DriveError as error:
        count = plural(len(found) - len(delivered), "handoff")
        warnings.append(f"{count} still parked in {home_relative(found[-1].drive.root)}. {error}")
    waiting = tuple(parked.name for parked in found if parked not in delivered)
    run.warn(*warnings)
    return Delivery(tuple(parked.name for parked in delivered), waiting)


def _deliver(run: Run, drive: Drive, parked: Parked, warnings: list[str]) -> bool:
    from vaultkit.services.saving.store import store, store_privately

    path = f"{HANDOFFS}/{parked.name}"
    try:
        if is_excluded_handoff(run.context, parked.data):
            store_privately(run, path, parked.data)
        else:
            run.refuse_secrets({parked.name: parked.data})
            store(run, drive, f"Deliver {parked.name}", (path, parked.data))
    except VaultkitError as error:
        if error.code in ("drive-absent", "drive-stalled"):
            raise
        warnings.append(f"A handoff stays parked in {home_relative(parked.drive.root)}. {error}")
        return False
    warnings += run.outcome.warnings
    if run.outcome.landed and parked.drive.read(parked.name) == parked.data:
        parked.drive.remove(parked.name)
    return run.took_effect


def _handoffs_among(drive: Drive, names: list[str]) -> list[Parked]:
    from vaultkit.content.handoffs.fields import parse_note
    from vaultkit.content.handoffs.handoff import is_plainly_handoff, may_be_handoff

    def plain_files() -> list[str]:
        paths = (drive.root / name for name in sorted(names) if may_be_handoff(name))
        return [path.name for path in paths if path.is_file() and not path.is_symlink()]

    files = drive.read_many(drive.attempt("list", "", plain_files))
    return [
        Parked(drive, name, data)
        for name, data in files.items()
        if is_plainly_handoff(name, parse_note(data))
    ]


def _fallbacks(context: Context) -> list[Path]:
    return list(dict.fromkeys([context.machine.fallback, state_folder() / "parked"]))


def takes_parked(context: Context) -> bool:
    """Say whether this vault uses the machine's fallback.

    A second vault must not publish what waits for the first.
    """
    machine = context.machine
    if is_external(context):
        return True
    if machine.default_vault:
        return Path(os.path.realpath(machine.default_vault)) == context.root
    return machine.continuity is None
