"""Atomic writes, bounded reads, locks and paths that stay inside their folder."""

import errno
import os
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from vaultkit.errors import VaultkitError

T = TypeVar("T")

MAX_NOTE_BYTES = 10_000_000
TEMP_PREFIX = ".vaultkit-tmp-"


def read_note(path: Path, limit: int = MAX_NOTE_BYTES) -> bytes:
    """Read a whole file, or raise OSError if it is past the limit."""
    with path.open("rb") as file:
        # Asking for `limit` bytes at once would allocate them for every small note.
        size = os.fstat(file.fileno()).st_size
        data = file.read(min(size, limit) + 1)
        if size < len(data) <= limit:
            data += file.read(limit + 1 - len(data))
    if len(data) > limit:
        raise OSError(errno.EFBIG, f"larger than the limit of {limit / 1e6:g} MB", str(path))
    return data


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def within(seconds: float, action: Callable[[], T]) -> T:
    """Run `action`, or raise TimeoutError. A read on a dead mount cannot be interrupted,
    so it is left behind on a daemon thread."""
    results: list[T] = []
    errors: list[BaseException] = []

    def attempt() -> None:
        try:
            results.append(action())
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(seconds)
    if errors:
        raise errors[0]
    if not results:
        raise TimeoutError(errno.ETIMEDOUT, f"no answer after {seconds:g} s")
    return results[0]


def write_temp(folder: Path, data: bytes, mode: int | None = None) -> Path:
    """Write a hidden, flushed file that is ready to be renamed into place."""
    temp = folder / f"{TEMP_PREFIX}{os.urandom(6).hex()}"
    try:
        with temp.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            temp.chmod(mode)
    except BaseException:
        temp.unlink(missing_ok=True)
        raise
    return temp


def sync_folder(folder: Path) -> None:
    """Make a rename survive a power cut, where the platform can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_atomic(path: Path, data: bytes) -> None:
    """Replace a file in one step, keeping its mode. The folder must exist."""
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    temp = write_temp(path.parent, data, mode)
    try:
        temp.replace(path)
    finally:
        temp.unlink(missing_ok=True)
    sync_folder(path.parent)


def move_new(temp: Path, path: Path) -> None:
    """Move a finished file into place, or raise FileExistsError."""
    try:
        os.link(temp, path)
    except FileExistsError:
        raise
    except OSError:
        # Cloud drives and FAT have no hard links.
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, "the file exists", str(path)) from None
        temp.rename(path)
    temp.unlink(missing_ok=True)


def write_new(path: Path, data: bytes) -> None:
    """Create a whole file in one step, or raise FileExistsError. The folder must exist."""
    temp = write_temp(path.parent, data)
    try:
        move_new(temp, path)
    finally:
        temp.unlink(missing_ok=True)
    sync_folder(path.parent)


@contextmanager
def locked(path: Path, seconds: float) -> Iterator[None]:
    """Hold an OS lock, which a killed process releases. Raises TimeoutError."""
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path).acquire(timeout=seconds, poll_interval=0.02):
        yield


def inside(folder: Path, relative: str) -> Path:
    """Join a path to a folder, refusing one that `..` or a symlink takes elsewhere."""
    path = folder / relative
    real, base = Path(os.path.realpath(path)), Path(os.path.realpath(folder))
    if not real.is_relative_to(base) or ".git" in (p.lower() for p in real.relative_to(base).parts):
        raise VaultkitError(
            "outside-vault",
            f"{relative} leads outside the notes in {folder}.",
            "Use a path inside that folder, with no symlink that leaves it.",
        )
    return path


def is_hidden(path: str) -> bool:
    """Whether a relative path has a dot name in it, which Obsidian and `sync --all` pass over."""
    return "/." in f"/{path}"


def typed_path(given: str | os.PathLike[str]) -> Path:
    """Expand `~`. `Path.expanduser` would raise for a name such as `~draft.md`."""
    return Path(os.path.expanduser(given))  # noqa: PTH111


def home_relative(path: Path | str) -> str:
    """Write a path as `~/…`, which means the same on a machine with another home folder."""
    for home in (Path.home(), Path.home().resolve()):
        if Path(path).is_relative_to(home):
            return ("~" / Path(path).relative_to(home)).as_posix()
    return str(path)


def bundled(name: str) -> Path:
    """A folder shipped in the wheel, or found at the top of a source checkout."""
    package = Path(__file__).parent
    shipped = package / "bundled" / name
    return shipped if shipped.exists() else package.parent / name
