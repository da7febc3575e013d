"""Handoffs that wait in the fallback folder until the continuity folder can be reached."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from vaultkit.context import Context
from vaultkit.continuity.drive import WRITE_SECONDS, Drive, DriveError
from vaultkit.continuity.layout import HANDOFFS, is_external, open_continuity
from vaultkit.errors import VaultkitError
from vaultkit.files import home_relative
from vaultkit.machine import state_folder
from vaultkit.text import plural


@dataclass(frozen=True)
class Delivery:
    """File names."""

    delivered: tuple[str, ...] = ()
    waiting: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Parked:
    drive: Drive
    name: str
    data: bytes

    @property
    def path(self) -> Path:
        return self.drive.root / self.name


def park(context: Context, name: str, data: bytes) -> Path:
    """If the chosen fallback is missing too (it may be a mount), vaultkit's own one takes it."""
    *chosen, own = _fallbacks(context)
    for folder in chosen:
        drive = Drive(folder, WRITE_SECONDS)
        with suppress(DriveError):
            drive.attempt("create", "", partial(folder.mkdir, exist_ok=True))
            return folder / drive.write_new(name, data)
    own.mkdir(parents=True, exist_ok=True)
    return own / Drive(own, WRITE_SECONDS).write_new(name, data)


def find_parked(context: Context) -> tuple[list[Parked], list[str]]:
    """The parked handoffs, and warnings about what could not be read."""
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


def deliver_parked(context: Context, *, push: bool, dry_run: bool) -> Delivery:
    found, warnings = find_parked(context)
    delivered: list[Parked] = []
    if not found:
        return Delivery(warnings=tuple(warnings))
    try:
        drive = open_continuity(context, WRITE_SECONDS)
        for parked in found:
            if _deliver(context, drive, parked, warnings, push, dry_run):
                delivered.append(parked)
    except DriveError as error:
        count = plural(len(found) - len(delivered), "handoff")
        warnings.append(f"{count} still parked in {home_relative(found[-1].drive.root)}. {error}")
    waiting = tuple(parked.name for parked in found if parked not in delivered)
    return Delivery(tuple(parked.name for parked in delivered), waiting, tuple(warnings))


def _deliver(
    context: Context, drive: Drive, parked: Parked, warnings: list[str], push: bool, dry_run: bool
) -> bool:
    from vaultkit.admission.secrets import refuse_secrets
    from vaultkit.workflows.store import store

    try:
        refuse_secrets({parked.name: parked.data}, context.settings.allow_secrets)
        new = (f"{HANDOFFS}/{parked.name}", parked.data)
        stored = store(context, drive, f"Deliver {parked.name}", new, push=push, dry_run=dry_run)
    except VaultkitError as error:
        if error.code in ("drive-absent", "drive-stalled"):
            raise
        warnings.append(f"A handoff stays parked in {home_relative(parked.drive.root)}. {error}")
        return False
    warnings += [warning for warning in stored.warnings if warning not in warnings]
    if stored.landed and not dry_run and parked.drive.read(parked.name) == parked.data:
        parked.drive.remove(parked.name)
    return stored.landed or dry_run


def _handoffs_among(drive: Drive, names: list[str]) -> list[Parked]:
    from vaultkit.continuity.fields import parse_note
    from vaultkit.continuity.handoff import is_plainly_handoff, may_be_handoff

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
    """The fallback is the machine's. A second vault must not publish what waits for the first."""
    machine = context.machine
    if is_external(context):
        return True
    if machine.default_vault:
        return Path(os.path.realpath(machine.default_vault)) == context.root
    return machine.continuity is None
