"""The only code that writes to an agent's memory folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from vaultkit.context import folder_key
from vaultkit.errors import VaultkitError
from vaultkit.files import TEMP_PREFIX, inside, locked, read_if_present, write_atomic
from vaultkit.machine import state_folder
from vaultkit.memory.entry_lines import without_entries
from vaultkit.memory.fact import names_of
from vaultkit.memory.index import INDEX_NAME


@dataclass(frozen=True)
class AgentMemory:
    folder: Path

    def read(self, name: str) -> bytes | None:
        return read_if_present(self.folder / name) if (self.folder / name).is_file() else None

    def replace(self, name: str, old: bytes | None, new: bytes | None) -> bool:
        """False if the agent, which takes no lock, has changed the file since it was read."""
        path = inside(self.folder, name)
        if self.read(name) != old:
            return False
        if new is None:
            path.unlink(missing_ok=True)
        elif new != old:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomic(path, new)
        return True

    def retire(self, name: str, old: bytes | None) -> bool:
        """The entry goes first: a kill between the two then leaves a fact that a rerun retires."""
        if self.read(name) != old:
            return False
        if index := self.read(INDEX_NAME):
            self.replace(INDEX_NAME, index, without_entries(index, names_of(name, old or b"")))
        return self.replace(name, old, None)


@contextmanager
def writing_to(folder: Path) -> Iterator[AgentMemory]:
    try:
        with locked(state_folder() / "locks" / f"memory-{folder_key(folder)}", 30):
            for left in folder.glob(f"**/{TEMP_PREFIX}*"):  # by a killed run
                left.unlink()
            yield AgentMemory(folder)
    except OSError as error:
        raise VaultkitError(
            "cannot-write",
            f"The agent memory in {folder} cannot be written: {error.strerror or error}.",
            "Check free space and permissions, then run the command again.",
        ) from error
