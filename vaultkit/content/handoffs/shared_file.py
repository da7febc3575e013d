"""A file in a repository that many processes write, any of which may be killed."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import (
    TEMP_PREFIX,
    file_error,
    inside,
    locked,
    read_if_present,
    write_atomic,
    write_new,
)
from vaultkit.core.base.machine import folder_key
from vaultkit.core.git.info import git_dir

_LOCK = "vaultkit-notes.lock"
_LOCK_SECONDS = 60
_PENDING = b"vaultkit-append-1"


@dataclass(frozen=True)
class SharedFile:
    path: Path
    pending: Path  # holds an append, and its place, while it is under way

    def append(self, data: bytes) -> None:
        """Add to the end in place. Replacing the file would lose what others add with `>>`."""
        if not self.path.exists():
            with suppress(FileExistsError):
                write_new(self.path, data)
                return
        write_atomic(self.pending, b"%s %d\n%s" % (_PENDING, self.path.stat().st_size, data))
        try:
            self._add(data)
        finally:
            self.pending.unlink()

    def replace(self, data: bytes) -> None:
        write_atomic(self.path, data)

    def recover(self) -> None:
        """Complete an append that a kill cut short, and clear away a killed one's files."""
        head, _, data = (read_if_present(self.pending) or b"").partition(b"\n")
        kind, _, start = head.partition(b" ")
        if kind == _PENDING and start.isdigit() and self.path.is_file():
            with self.path.open("rb") as file:
                file.seek(int(start))
                written = file.read(len(data))
            if written and data.startswith(written):
                self._add(data[len(written) :])
        self.pending.unlink(missing_ok=True)
        for folder in {self.path.parent, self.pending.parent}:
            for leftover in folder.glob(f"{TEMP_PREFIX}*"):
                # The folder may be a vault, where a young one is another command's.
                with suppress(OSError):
                    if leftover.lstat().st_mtime < time.time() - _LOCK_SECONDS:
                        leftover.unlink()

    def _add(self, data: bytes) -> None:
        with self.path.open("ab", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            try:
                while data:
                    data = data[file.write(data) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                raise


@contextmanager
def lock_for_writing(path: Path, dry_run: bool = False) -> Iterator[SharedFile]:
    """Wait until no other vaultkit is writing a file.

    The lock lives with the repository, since cron and a terminal may disagree on the home folder.
    """
    git_dir, real = _git_dir(path.parent), path.resolve()
    lock = git_dir / _LOCK if git_dir else inside(path.parent, f".{_LOCK}")
    file = SharedFile(real, lock.with_suffix(f".{folder_key(real)}"))
    try:
        with ExitStack() as stack:
            if not dry_run:
                stack.enter_context(locked(lock, _LOCK_SECONDS))
                file.recover()
            yield file
    except TimeoutError as error:
        raise VaultkitError(
            "locked",
            f"Another vaultkit has held {lock} for {_LOCK_SECONDS} s.",
            "Run the command again when that one has ended.",
        ) from error
    except OSError as error:
        raise file_error("cannot-write", f"Could not write {path}.", error, path) from error


def _git_dir(folder: Path) -> Path | None:
    """Return the git folder, unless it has gone or a sandbox forbids writing there."""
    found = git_dir(folder)
    return found if found and (found / "HEAD").is_file() and os.access(found, os.W_OK) else None
