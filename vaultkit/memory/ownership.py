"""Decides whether the record under this machine's name is one that this machine wrote.

It is not after the home folder went back to a backup, or when a second computer has the same name.
The record then describes other memory than the one here, and trusting it would make old texts look
like corrections.
"""

import os
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

from vaultkit.errors import VaultkitError
from vaultkit.machine import folder_key
from vaultkit.memory.ledger import Ledger
from vaultkit.memory.record import Record, Records, SourceRecord, parse_record

_STAMPS_KEPT = 200
_OVERWRITES_KEPT = 5


@dataclass(frozen=True)
class Ownership:
    """`record` describes the memory on this machine. `stored` is the vault's, under that name."""

    record: Record
    stored: Record | None
    is_from_ledger: bool = False
    is_twin: bool = False

    @property
    def is_overwriting(self) -> bool:
        """Say whether the vault holds a record that another copy of this machine wrote."""
        return self.is_from_ledger and self.stored is not None

    @property
    def is_written_here(self) -> bool:
        """Say whether the vault holds a record that was written from this very home folder."""
        if self.stored is None or self.is_from_ledger or self.is_twin:
            return False
        return self.stored.home_id in ("", home_id())


def ownership_of(records: Records, ledger: Ledger, machine: str) -> Ownership:
    """Find the record that describes the memory of this machine, which goes by this name."""
    stored = records.readable.get(machine)
    remembered = None
    if ledger.machine == machine and machine not in records.damaged:
        remembered = parse_record(machine, ledger.record.encode())
    if stored is None:
        return Ownership(remembered or Record(machine), None, remembered is not None)
    if stored.stamp in ("", ledger.adopted, *ledger.stamps):
        return Ownership(deepcopy(stored), stored)
    if remembered is None:
        if stored.home != Path.home().name:
            return Ownership(Record(machine), stored, is_twin=True)
        return Ownership(deepcopy(stored), stored)
    # No backup can hold a stamp that was written after it and then overwritten by it.
    was_overwritten = not set(stored.overwrote).isdisjoint(ledger.stamps)
    is_twin = was_overwritten or stored.home_id != home_id()
    return Ownership(_with_later_news(remembered, stored), stored, True, is_twin)


def stamp(ownership: Ownership, ledger: Ledger) -> None:
    """Give the record a new stamp if more than its dates has changed, and note it in the ledger."""
    record, stored = ownership.record, ownership.stored
    if stored and not ownership.is_from_ledger and _undated(record) == _undated(stored):
        if stored.stamp:
            return
    elif stored and stored.stamp and stored.stamp not in ledger.stamps:
        record.overwrote = [*stored.overwrote, stored.stamp][-_OVERWRITES_KEPT:]
    if stored and not ownership.is_from_ledger and stored.stamp not in ledger.stamps:
        ledger.adopted = stored.stamp  # it stays in the vault if this commit fails
    record.stamp = os.urandom(6).hex()
    record.home, record.home_id = Path.home().name, home_id()
    ledger.machine, ledger.record = record.machine, record.to_bytes().decode()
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


def _with_later_news(remembered: Record, stored: Record) -> Record:
    """Add what the other copy of this machine has learned and deleted since the two parted."""
    for key, later in stored.sources.items():
        own = remembered.sources.setdefault(key, SourceRecord())
        for name in (*later.claims, *later.awaited):
            if name not in own.claims and (name not in own.released or name in later.claims):
                own.unrelease(name)
                own.await_again(name)
        own.released |= later.released
        own.retracted |= later.retracted
        own.overruled = list(dict.fromkeys([*own.overruled, *later.overruled]))
        own.remotes = list(dict.fromkeys([*own.remotes, *later.remotes]))
        own.newest = max(own.newest, later.newest)
    return remembered
