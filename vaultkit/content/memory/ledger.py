"""This machine's private state for a vault, by which it also knows its own record.

The record under this machine's name is not its own after the home folder went back to a backup, or
when a second computer has the same name. It then describes other memory than the one here.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from vaultkit.content.memory.record import Record, Records
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import home_relative, locked, read_if_present
from vaultkit.core.base.machine import folder_key, state_folder, vault_state_folder
from vaultkit.core.base.statefile import Damaged, JsonFormat, Values
from vaultkit.core.context import Context

LOCK_SECONDS = 60.0
_STAMPS_KEPT = 200
_OVERWRITES_KEPT = 5


@dataclass
class Ledger:
    machine: str = ""
    stamps: list[str] = field(default_factory=list)  # of the last records that it wrote
    adopted: str = ""  # the stamp of the record that it went on from, when it had no ledger
    former_name: str = ""  # set by `init --name`, until the record has moved
    bases: dict[str, dict[str, Any]] = field(default_factory=dict)  # source -> its stored `Base`
    profiles: dict[str, str] = field(default_factory=dict)  # see `memory.profiles`
    changes: list[dict[str, Any]] = field(default_factory=list)  # see `memory.changes`
    chosen: dict[str, str] = field(default_factory=dict)  # source -> the path given to `init`
    checkouts: dict[str, str] = field(default_factory=dict)  # source -> its checkout's fingerprint
    resolving: dict[str, list[str]] = field(default_factory=dict)  # a conflict -> the facts kept
    unannounced: list[str] = field(default_factory=list)  # projects that are newly published


def _parse(stored: Values) -> Ledger:
    """Take each key that has the right type."""
    blank = vars(Ledger())
    return Ledger(**{k: v for k, v in stored.items() if k in blank and type(v) is type(blank[k])})


def _from_format_1(stored: Values) -> Values:
    from vaultkit.content.memory.migration import upgraded_ledger

    return upgraded_ledger(stored)


_FORMAT = JsonFormat(2, _parse, migrations={1: _from_format_1})


def read_ledger(context: Context) -> Ledger:
    """Read the ledger. A damaged one counts as none, and the vault's record then stands in."""
    try:
        return _FORMAT.read(ledger_path(context.root)) or Ledger()
    except Damaged:
        return Ledger()


def save_ledger(context: Context, ledger: Ledger) -> None:
    """Write the ledger if it has changed. The caller holds it through `open_ledger`."""
    path = ledger_path(context.root)
    stored = read_if_present(path) or _FORMAT.to_bytes(vars(Ledger()))
    if _FORMAT.to_bytes(vars(ledger)) != stored:
        _FORMAT.write(path, vars(ledger))


@contextmanager
def open_ledger(context: Context, seconds: float = LOCK_SECONDS) -> Iterator[Ledger]:
    """Hold the ledger against other processes, and save it if the block ends without an error."""
    with locked(state_folder() / "locks" / f"ledger-{context.key}", seconds):
        ledger = read_ledger(context)
        yield ledger
        save_ledger(context, ledger)


def ledger_path(vault: Path) -> Path:
    """Return where a vault's ledger is. A copy of the home folder finds it under any name."""
    return vault_state_folder(Path(home_relative(vault))) / "memory.json"


@dataclass(frozen=True)
class Ownership:
    """`stored` is the vault's record under this machine's name, and `record` is the next one."""

    record: Record
    stored: Record | None
    is_overwriting: bool = False  # another copy of this machine wrote the stored one
    is_twin: bool = False  # and that copy is a second computer

    @property
    def is_written_here(self) -> bool:
        """Say whether the vault holds a record that was written from this very home folder."""
        if self.stored is None or self.is_overwriting or self.is_twin:
            return False
        return self.stored.home_id in ("", home_id())


def ownership_of(records: Records, ledger: Ledger, machine: str) -> Ownership:
    """Find out who wrote the record of this machine, which goes by this name."""
    stored = records.readable.get(machine)
    if stored is None:
        return Ownership(Record(machine), None)
    if stored.stamp in ("", ledger.adopted, *ledger.stamps):
        return Ownership(stored.copy(), stored)
    has_synced = ledger.machine == machine
    # Another writer replaced a record that we wrote, so it is a second computer and not a backup.
    was_overwritten = not set(stored.overwrote).isdisjoint(ledger.stamps)
    if has_synced:
        is_twin = was_overwritten or stored.home_id != home_id()
    else:
        is_twin = stored.home != Path.home().name
    return Ownership(Record(machine) if is_twin else stored.copy(), stored, has_synced, is_twin)


def stamp(ownership: Ownership, ledger: Ledger) -> None:
    """Give the record a new stamp if more than its dates has changed, and note it in the ledger."""
    record, stored = ownership.record, ownership.stored
    if stored and not ownership.is_overwriting and _undated(record) == _undated(stored):
        if stored.stamp:
            return
    elif stored and stored.stamp and stored.stamp not in ledger.stamps:
        record.overwrote = [*stored.overwrote, stored.stamp][-_OVERWRITES_KEPT:]
    if stored and not ownership.is_overwriting and stored.stamp not in ledger.stamps:
        ledger.adopted = stored.stamp  # it stays in the vault if this commit fails
    record.stamp = os.urandom(6).hex()
    record.home, record.home_id = Path.home().name, home_id()
    ledger.machine = record.machine
    ledger.stamps = [*ledger.stamps, record.stamp][-_STAMPS_KEPT:]


def home_id() -> str:
    """Tell two home folders apart without publishing their paths."""
    return folder_key(Path.home())


def twin_error(machine: str) -> VaultkitError:
    return VaultkitError(
        "twin-machine",
        f"Another computer also uses the machine name {machine}, so this one's memory is neither "
        "mirrored nor restored.",
        "Rename this one with `vaultkit init --name NEW_NAME`.",
    )


def backup_warning(machine: str) -> str:
    return (
        f"The record of {machine} was last written by another copy of this machine, so nothing "
        "here was taken for a correction. After going back to a backup, `vaultkit restore` or "
        "auto-sync catches up. If two computers share the name, rename this one with "
        "`vaultkit init --name NEW_NAME`."
    )


def _undated(record: Record) -> Record:
    sources = {key: replace(own, checked="", changed="") for key, own in record.sources.items()}
    return replace(record, sources=sources)
