"""What this machine knows of its own dealings with one vault's mirror.

The record in the vault travels, so it can be older or newer than the memory that it describes.
The ledger stays in the state folder, and goes into a backup or a copy of the home folder together
with that memory.
"""

import json
from collections.abc import Collection, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from vaultkit.context import Context
from vaultkit.errors import future_format
from vaultkit.files import home_relative, locked, read_if_present, write_atomic
from vaultkit.machine import cache_folder, vault_state_folder

FORMAT = 1
LOCK_SECONDS = 60.0


@dataclass
class Ledger:
    """`written`, `counted`, `removed` and `times` are keyed by an agent's memory folder."""

    machine: str = ""
    record: str = ""  # the record as this machine last wrote it
    stamps: list[str] = field(default_factory=list)  # of the last records that it wrote
    adopted: str = ""  # the stamp of the record that it went on from, when it had no ledger
    former_name: str = ""  # set by `init --name`, until the record has moved
    # The hash of each fact that vaultkit restored. For MEMORY.md, the text that the mirror gave.
    written: dict[str, dict[str, str]] = field(default_factory=dict)
    counted: dict[str, str] = field(default_factory=dict)  # the record that allows for all that
    removed: dict[str, list[str]] = field(default_factory=dict)  # facts that vaultkit took out
    times: dict[str, dict[str, int]] = field(default_factory=dict)  # of the claimed files
    indexes: dict[str, str] = field(default_factory=dict)  # the records' index hashes -> the texts
    chosen: dict[str, str] = field(default_factory=dict)  # source -> the path given to `init`
    checkouts: dict[str, str] = field(default_factory=dict)  # source -> its checkout's fingerprint
    paused: dict[str, dict[str, str]] = field(default_factory=dict)  # a stopped source's claims
    resolving: dict[str, list[str]] = field(default_factory=dict)  # a conflict -> the facts kept
    unannounced: list[str] = field(default_factory=list)  # projects that are newly published

    def uncounted(self, folder: str, stamp: str) -> dict[str, str]:
        """Return what was restored to a folder, unless the record with this stamp allows for it."""
        counted = self.counted.get(folder)
        up_to_stamp = self.stamps[: self.stamps.index(stamp)] if stamp in self.stamps else []
        if counted == stamp or counted in up_to_stamp:
            return {}
        return self.written.get(folder, {})

    def note_written(self, folder: str, stamp: str, versions: dict[str, str]) -> None:
        """Note what was restored, so that it is never taken for the agent's own edit."""
        self.written[folder] = self.uncounted(folder, stamp) | versions
        self.counted.pop(folder, None)
        self.forget_removed(folder, versions)

    def note_removed(self, folder: str, names: Collection[str]) -> None:
        """Note what is about to be removed, so that it is never taken for the agent's deletion."""
        if names:
            self.removed[folder] = sorted({*self.removed.get(folder, ()), *names})
        for name in names:
            self.written.get(folder, {}).pop(name, None)

    def forget_removed(self, folder: str, names: Container[str]) -> None:
        """Note that these facts are in the folder again."""
        if kept := [name for name in self.removed.pop(folder, ()) if name not in names]:
            self.removed[folder] = kept

    def note_counted(self, folder: str, old_stamp: str, new_stamp: str) -> None:
        """Note that a new record allows for what was restored, or forget what an old one does."""
        if self.uncounted(folder, old_stamp):
            self.counted[folder] = new_stamp
        else:
            self.written.pop(folder, None)
            self.counted.pop(folder, None)

    def to_bytes(self) -> bytes:
        return json.dumps({"format": FORMAT, **vars(self)}).encode()


def read_ledger(context: Context) -> Ledger:
    """Read the ledger. A damaged one counts as none, and the files' times then stand in for it."""
    ledger = Ledger()
    try:
        stored = json.loads(read_if_present(ledger_path(context.root)) or b"")
        if stored["format"] > FORMAT:
            raise future_format(ledger_path(context.root), stored["format"], FORMAT)
    except (ValueError, KeyError, TypeError):
        return ledger
    for key, blank in vars(Ledger()).items():
        if isinstance(stored.get(key), type(blank)):
            setattr(ledger, key, stored[key])
    return ledger


def save_ledger(context: Context, ledger: Ledger) -> None:
    """Write the ledger if it has changed. The caller holds it through `open_ledger`."""
    path, data = ledger_path(context.root), ledger.to_bytes()
    if data != (read_if_present(path) or Ledger().to_bytes()):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, data)


@contextmanager
def open_ledger(context: Context, seconds: float = LOCK_SECONDS) -> Iterator[Ledger]:
    """Hold the ledger against other processes, and save it if the block ends without an error."""
    with locked(cache_folder() / "locks" / f"ledger-{context.key}", seconds):
        ledger = read_ledger(context)
        yield ledger
        save_ledger(context, ledger)


def ledger_path(vault: Path) -> Path:
    """Return where a vault's ledger is. A copy of the home folder finds it under any name."""
    return vault_state_folder(Path(home_relative(vault))) / "memory.json"
