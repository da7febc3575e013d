"""Decides whether the record under this machine's name is one that this machine wrote.

It is not after the home folder went back to a backup, or when a second computer has the same name.
The record then describes other memory than the one here.
"""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from vaultkit.errors import VaultkitError
from vaultkit.machine import folder_key
from vaultkit.memory.ledger import Ledger
from vaultkit.memory.record import Record, Records

_STAMPS_KEPT = 200
_OVERWRITES_KEPT = 5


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
