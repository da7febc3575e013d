"""Reads notes from disks that may be slow or away, without waiting long for any of them."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from vaultkit.files import read_note, within
from vaultkit.memory.folder import read_folder
from vaultkit.memory.layout import is_conflict_copy
from vaultkit.text import decode, readable

K = TypeVar("K")
V = TypeVar("V")

STALL_SECONDS = 2.0
_MAX_STALLS = 2


def answers(ask: Callable[[K], V], items: Iterable[K]) -> dict[K, V]:
    """Ask the disk about each item. One that fails or hangs gets no answer."""
    pending = iter(list(dict.fromkeys(items)))
    found: dict[K, V] = {}

    def work() -> None:
        for item in pending:
            with suppress(OSError, ValueError):
                found[item] = ask(item)

    stalls = 0
    while stalls < _MAX_STALLS:
        before = len(found)
        try:
            within(STALL_SECONDS, work)
            break
        except TimeoutError:
            if len(found) == before:
                stalls += 1
    return found.copy()


def read_texts(paths: Iterable[Path]) -> dict[Path, str]:
    """Read each file that can be read."""

    def read(path: Path) -> str:
        if not path.is_file():  # opening a FIFO would block
            raise FileNotFoundError(path)
        return readable(decode(read_note(path)))

    return answers(read, paths)


def read_memory(folder: Path, skipped: tuple[str, ...] = ()) -> dict[str, str]:
    """Read each note of a memory folder by its path there, except those in `skipped` folders.

    A note that cannot be read is a single NUL, so that its entry in the index is not called dead.
    """
    memory = read_folder(folder)
    files = dict.fromkeys(memory.skipped, b"\0") | memory.files
    return {
        name: readable(decode(files[name]))
        for name in sorted(files)
        if name.lower().endswith(".md")
        and not name.startswith(skipped)
        and not is_conflict_copy(name)
    }
