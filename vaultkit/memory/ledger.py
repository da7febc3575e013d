"""What this machine knows of its own dealings with one vault's mirror.

The record in the vault travels, so it can be older or newer than the memory that it describes.
The ledger stays in the state folder, and goes into a backup or a copy of the home folder together
with that memory.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vaultkit.context import Context
from vaultkit.files import home_relative, locked, read_if_present
from vaultkit.machine import state_folder, vault_state_folder
from vaultkit.statefile import Damaged, JsonFormat, Values

LOCK_SECONDS = 60.0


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
    from vaultkit.memory.migration import upgraded_ledger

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
