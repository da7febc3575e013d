"""Notes that a command which changes memory has begun, so that a later one can finish it.

Such a command writes to both the vault and agent memory, so it cannot be queued as one change.
Each of its steps can be repeated instead. A note outlasts its command only if that was killed.
"""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import file_error, locked
from vaultkit.core.base.machine import vault_state_folder
from vaultkit.core.base.statefile import Damaged, JsonFormat


@dataclass(frozen=True)
class Begun:
    command: str
    subject: str  # what it is about, for messages
    arguments: dict[str, Any]  # exact paths, since a name may mean another note by then
    push: bool

    def __str__(self) -> str:
        return f"`vaultkit {self.command}`" + (f" of {self.subject}" if self.subject else "")


_FORMAT = JsonFormat(1, lambda stored: Begun(*(stored[field.name] for field in fields(Begun))))


@contextmanager
def noted(vault: Path, begun: Begun) -> Iterator[None]:
    """Keep a note of the command while it runs. An error or Ctrl-C tells the user, so ends it."""
    note = _folder(vault) / f"{time.time_ns()}-{os.getpid()}.json"
    with ExitStack() as stack:
        try:
            stack.enter_context(_holding(note))
            _FORMAT.write(note, vars(begun))
        except OSError as error:
            raise file_error("cannot-write", "Nothing was changed.", error) from error
        stack.callback(note.unlink, missing_ok=True)
        yield


def begun_notes(vault: Path) -> list[Path]:
    """List the notes of the commands that are running or were killed, oldest first."""
    return sorted(_folder(vault).glob("[0-9]*.json"))


def unfinished_commands(vault: Path) -> list[str]:
    """Describe each command that is running or was killed."""
    described = []
    for note in begun_notes(vault):
        try:
            described.append(str(read_begun(note)))
        except FileNotFoundError:
            continue  # it has just ended
        except (VaultkitError, OSError):
            described.append(f"command, noted in {note},")
    return described


@contextmanager
def taken_over(note: Path) -> Iterator[bool]:
    """Hold a note against other processes. Yields False if its command still runs, or has ended."""
    with ExitStack() as stack:
        try:
            stack.enter_context(_holding(note))
        except TimeoutError:
            is_killed = False
        else:
            is_killed = note.exists()
        yield is_killed


def read_begun(note: Path) -> Begun:
    try:
        return _FORMAT.from_bytes(note.read_bytes(), note)
    except Damaged as error:
        raise VaultkitError("bad-file", f"{note} is damaged.", "Run that command again.") from error


def _folder(vault: Path) -> Path:
    return vault_state_folder(vault) / "begun"


@contextmanager
def _holding(note: Path) -> Iterator[None]:
    lock = note.with_suffix(".lock")
    try:
        with locked(lock, 0):
            yield
    finally:
        if not note.exists():
            with suppress(OSError):
                lock.unlink()
