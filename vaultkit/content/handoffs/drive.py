"""A folder that may be absent, slow or hung. Every call has a time limit."""

import errno
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import (
    TEMP_PREFIX,
    explain,
    home_relative,
    inside,
    locked,
    read_note,
    within,
    write_new,
)
from vaultkit.core.base.machine import folder_key, state_folder
from vaultkit.core.base.text import some
from vaultkit.core.notes.conflicts import sync_copy
from vaultkit.core.notes.names import numbered

T = TypeVar("T")

READ_SECONDS = 2.5
WRITE_SECONDS = 10.0
_STATS_AT_ONCE = 500
# The share of the time limit that each try gets.
_BACKOFF = (1 / 7, 2 / 7, 4 / 7)
# What a cloud drive answers at once, instead of hanging, while its daemon is down.
_DAEMON_DOWN = {errno.ETIMEDOUT, errno.EDEADLK, errno.ENOTCONN, errno.EHOSTDOWN, errno.EAGAIN}
_START_DAEMON = {
    "darwin": 'Start it with `open -a "Google Drive"` (or your own sync app)',
    "win32": "Start Google Drive (or your own sync app) from the Start menu",
}.get(sys.platform, "Start the Google Drive client that mounts it (such as `rclone mount`)")


class DriveError(VaultkitError):
    """The code is `drive-absent`, `drive-stalled` or `drive-failed`."""


class Drive:
    """Paths are relative to `root`, with `/`. Nothing outside `root` is read or written."""

    def __init__(self, root: Path, seconds: float = READ_SECONDS) -> None:
        self.root = root
        self.seconds = _chosen_seconds() or seconds
        self.stalled = False
        self._has_turn = False
        self.skipped: dict[str, VaultkitError] = {}

    def require(self) -> None:
        """Raise unless the root exists. Try twice, since a cloud drive may mount it on demand."""
        for pause in (0, 0.3):
            time.sleep(pause)
            if self.attempt("look at", "", self.root.is_dir):
                return
        raise _absent(self.root)

    def spelled(self, path: str) -> str:
        """Return the path in the letter case that it has on disk."""
        return self.attempt("look at", path, lambda: self._spelled(path))

    def notes(self, folder: str = "", depth: int = 8) -> list[str]:
        """Return the Markdown files in a folder, also those that a cloud drive has evicted.

        A folder that is missing has none.
        """
        found = []
        for path in self.files(folder, depth):
            if original := _placeholder_for(path):
                found.append(original)
            elif not path.rpartition("/")[2].startswith("."):
                found.append(path)
        return [path for path in dict.fromkeys(found) if path.lower().endswith(".md")]

    def files(self, folder: str = "", depth: int = 8) -> list[str]:
        """Return every file down to `depth` levels of a folder, except in hidden folders."""
        return self.attempt("list", folder, lambda: list(self._walk(self._spelled(folder), depth)))

    def stats(self, paths: Iterable[str]) -> dict[str, tuple[int, int]]:
        """Return the size and the modification time in nanoseconds of each file that exists."""
        wanted, prefix = list(paths), f"{self.root}{os.sep}"

        def look(batch: list[str]) -> dict[str, tuple[int, int]]:
            found = {}
            for path in batch:
                try:
                    status = os.stat(prefix + path)  # noqa: PTH116 (a Path each would double it)
                except OSError:
                    if self._is_evicted(path):
                        self.skipped[path] = _not_downloaded(self.root, path)
                    continue
                found[path] = (status.st_size, status.st_mtime_ns)
            return found

        # Each batch has its own time limit, since one limit could not suit every folder.
        stats: dict[str, tuple[int, int]] = {}
        for start in range(0, len(wanted), _STATS_AT_ONCE):
            batch = wanted[start : start + _STATS_AT_ONCE]
            stats |= self.attempt("look at", "", partial(look, batch))
        return stats

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if there is no such file."""
        return self.attempt("read", path, lambda: self._read(path))

    def read_many(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Read those that exist. An unreadable one goes into `skipped`, and stops no other."""
        wanted = [path for path in paths if path not in self.skipped]
        found: dict[str, bytes | None] = {}

        def read_in_turn() -> None:
            for path in wanted:
                found[path] = self._read(path)

        def read_one(path: str) -> None:
            try:
                found[path] = self.read(path)
            except VaultkitError as error:
                self.skipped[path] = error

        with suppress(OSError, VaultkitError):
            within(0.1, read_in_turn)
        if slow := [path for path in wanted if path not in found]:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(32) as pool:
                list(pool.map(read_one, slow))
        return {path: data for path in wanted if (data := found.get(path)) is not None}

    def warnings(self) -> list[str]:
        """Return one line for each kind of trouble that reading has met."""
        kinds: dict[str, list[str]] = {}
        for path, error in sorted(self.skipped.items()):
            kinds.setdefault(error.fix, []).append(path)
        return [
            str(self.skipped[first]) + (f" Also unread: {some(others)}." if others else "")
            for first, *others in kinds.values()
        ]

    def write_new(self, path: str, data: bytes) -> str:
        """Write a file without overwriting another, read it back, and return its path.

        The path is numbered if another text has the name. The same bytes again change nothing.
        """
        self.require()
        folder, _, name = path.rpartition("/")
        folder = self.make_folder(folder)
        with self.turn_to_write(folder):
            for candidate in numbered(f"{folder}/{name}".lstrip("/")):
                if self._create(candidate, data):
                    return candidate
        raise AssertionError("the numbered names never end")

    def make_folder(self, folder: str) -> str:
        """Make a folder one level at a time, so that a vanished root is not created again."""

        def make() -> str:
            spelled = self._spelled(folder)
            inside(self.root, spelled)
            path = self.root
            for part in Path(spelled).parts:
                path /= part
                path.mkdir(exist_ok=True)
            return spelled

        return self.attempt("create", folder, make)

    def remove(self, path: str) -> None:
        self.attempt("remove", path, lambda: inside(self.root, path).unlink(missing_ok=True))

    def attempt(self, verb: str, path: str, action: Callable[[], T], extra: float = 0) -> T:
        """Run an action that is safe to repeat, with a longer time limit on each try.

        After one stall there is a single short try. `extra` seconds are for a large file, which
        gets a single long one.
        """
        shares: tuple[float, ...] = _BACKOFF
        if extra:
            shares = (1.0,)
        elif self.stalled:
            shares = _BACKOFF[:1]
        is_evicted = False
        for share in shares:
            limit = self.seconds * share + extra
            started = time.monotonic()
            try:
                return within(limit, action)
            except OSError as error:
                if error.errno not in _DAEMON_DOWN:
                    raise self._failed(verb, path, error) from error
                is_evicted = error.errno == errno.EDEADLK
            if share != shares[-1]:
                time.sleep(max(0, started + limit - time.monotonic()))
        self.stalled = True
        raise _not_downloaded(self.root, path) if is_evicted else _stalled(self.root, verb, path)

    def _create(self, path: str, data: bytes) -> bool:
        def create() -> bool:
            if os.path.lexists(self.root / path) or self._is_evicted(path):
                return False
            with suppress(FileExistsError):
                write_new(self.root / path, data)
                return True
            return False

        is_new = self.attempt("write", path, create)
        if self.read(path) == data:
            return True
        if is_new:
            raise self._failed("write", path, OSError("it did not read back as written"))
        return False

    @contextmanager
    def turn_to_write(self, folder: str, dry_run: bool = False) -> Iterator[None]:
        """Wait for this machine's other writers, and clear away a killed writer's temporary files.

        The lock is needed because a drive without hard links cannot claim a name atomically.
        """

        def sweep() -> None:
            for leftover in inside(self.root, folder).glob(f"{TEMP_PREFIX}*"):
                shutil.rmtree(leftover, ignore_errors=True)
                with suppress(OSError):
                    leftover.unlink()

        if dry_run or self._has_turn:
            yield
            return
        lock = state_folder() / "locks" / f"{folder_key(self.root)}.lock"
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(lock, 2 * self.seconds))
            except TimeoutError:
                raise _stalled(self.root, "write to", folder) from None
            except OSError:
                pass  # an agent's sandbox may allow the drive and not the state folder
            else:
                self.attempt("list", folder, sweep)
            self._has_turn = True
            stack.callback(setattr, self, "_has_turn", False)
            yield

    def _read(self, path: str) -> bytes | None:
        try:
            return read_note(inside(self.root, path))
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            if self._is_evicted(path):
                raise _not_downloaded(self.root, path) from None
            return None

    def _is_evicted(self, path: str) -> bool:
        """iCloud leaves `.Note.md.icloud` in place of a file that it has taken off this disk."""
        file = self.root / path
        return os.path.lexists(file.parent / f".{file.name}.icloud")

    def _spelled(self, path: str) -> str:
        found = self.root
        for part in Path(path).parts:
            if not os.path.lexists(found / part) and found.is_dir():
                alike = (entry.name for entry in found.iterdir())
                part = next((name for name in alike if name.lower() == part.lower()), part)
            found /= part
        return "/".join(found.relative_to(self.root).parts)

    def _walk(self, folder: str, depth: int) -> Iterator[str]:
        prefix = f"{folder}/" if folder else ""
        with (
            suppress(FileNotFoundError, NotADirectoryError),
            os.scandir(self.root / folder) as scan,
        ):
            for entry in scan:
                if not entry.is_dir(follow_symlinks=False):
                    yield prefix + entry.name
                elif depth > 1 and not entry.name.startswith("."):
                    yield from self._walk(prefix + entry.name, depth - 1)

    def _failed(self, verb: str, path: str, error: OSError) -> DriveError:
        with suppress(OSError):
            if not within(self.seconds * _BACKOFF[0], self.root.is_dir):
                return _absent(self.root)
        cause, fix = explain(error, home_relative(self.root / path))
        return DriveError("drive-failed", f"Could not {verb} {path or 'the folder'}. {cause}", fix)


def _placeholder_for(path: str) -> str | None:
    """Return the path of the evicted file that this one stands in for, if it does."""
    copy = sync_copy(path) if path.endswith(".icloud") else None
    return copy.original if copy and copy.is_placeholder else None


def _chosen_seconds() -> float | None:
    value = os.environ.get("VAULTKIT_DRIVE_SECONDS")
    if not value:
        return None
    with suppress(ValueError):
        if 0 < float(value) <= 3600:
            return float(value)
    raise VaultkitError(
        "bad-config",
        f"VAULTKIT_DRIVE_SECONDS is {value!r}.",
        "Set it to a number of seconds, up to 3600.",
    )


def _not_downloaded(root: Path, path: str) -> DriveError:
    return DriveError(
        "drive-stalled",
        f"{home_relative(root / path)} is not downloaded from its cloud drive.",
        f"Download it, and keep {home_relative(root)} downloaded. "
        "That needs the drive's sync daemon to be running.",
    )


def _absent(root: Path) -> DriveError:
    return DriveError(
        "drive-absent",
        f"The folder {home_relative(root)} is not there (tried twice by its full path).",
        "Mount the drive, or check the path (`vaultkit init --continuity DIR` sets it).",
    )


def _stalled(root: Path, verb: str, path: str) -> DriveError:
    symptom = "lists its files but reads time out" if verb == "read" else "does not answer"
    return DriveError(
        "drive-stalled",
        f"{home_relative(root)} {symptom} (could not {verb} {path or 'it'}): "
        "its sync daemon is probably down.",
        f"{_START_DAEMON}, then try again.",
    )
