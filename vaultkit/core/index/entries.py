"""Reads and parses notes for the cache, and shares a large job with a second process.

That process is this module run as a program, and not one of `multiprocessing`'s: those either fork,
which is unsafe beside threads and on macOS, or run the caller's own script again.
"""

import errno
import gc
import hashlib
import marshal
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import MAX_NOTE_BYTES, inside, read_note

# A file's size, times and inode (or "" if it changed too recently to trust them), its digest,
# and the fields of its parsed note.
CacheEntry = tuple[str, bytes, tuple[Any, ...]]
# The second process hands over this many at a time, which bounds the memory that they take.
_ENTRIES_A_PACK = 500
LINKS_OUTSIDE = "it is a symlink to a file outside the vault"


def content_digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def cache_entry(
    folder: str, path: str, known: CacheEntry | None, trusted_before: int
) -> CacheEntry:
    """Return what the cache should hold for a file. `folder` is the vault, and ends in `/`."""
    status = os.lstat(folder + path)
    if stat.S_ISLNK(status.st_mode):
        status = _linked_file(folder, path).stat()
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
    if known and known[0] == stamp:
        return known
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "it is not an ordinary file")
    data = _read(folder + path, status.st_size)
    digest = content_digest(data)
    # Windows reports no change time, so there a rewrite that keeps the size and date would hide.
    if max(status.st_mtime_ns, status.st_ctime_ns) > trusted_before or sys.platform == "win32":
        stamp = ""
    if known and known[1] == digest:
        return stamp, digest, known[2]
    from vaultkit.core.index.parse import parse_note

    return stamp, digest, tuple(parse_note(path, data))


def _linked_file(folder: str, path: str) -> Path:
    """Refuse a symlink that leaves the vault. A clone can bring one that leads to any file."""
    try:
        return inside(Path(folder), path)
    except VaultkitError:
        raise OSError(errno.EPERM, LINKS_OUTSIDE) from None


def _read(file: str, size: int) -> bytes:
    """With the size in hand, one unbuffered read takes a third of the time."""
    if size <= MAX_NOTE_BYTES:
        with open(file, "rb", buffering=0) as stream:  # noqa: PTH123
            if len(data := stream.read(size + 1)) == size:
                return data
    return read_note(Path(file))


@contextmanager
def in_second_process(
    folder: str, paths: list[str], trusted_before: int
) -> Iterator[Iterator[CacheEntry | None]]:
    """Start on these files, and yield their entries in order. Asking for the first one waits.

    A file that gives an error has None, and there are no entries if the process fails. The caller
    reads those files itself, so the second process can only save time.
    """
    import subprocess
    import tempfile

    def entries() -> Iterator[CacheEntry | None]:
        if process.wait() == 0:
            output.seek(0)
            for _ in range(0, len(paths), _ENTRIES_A_PACK):
                yield from marshal.loads(marshal.load(output))

    # It must import this very code, and nothing from the working folder.
    search_path = os.pathsep.join(place for place in sys.path if place)
    with ExitStack() as stack:
        try:
            job = stack.enter_context(tempfile.TemporaryFile())
            output = stack.enter_context(tempfile.TemporaryFile())
            marshal.dump((folder, paths, trusted_before), job)
            job.seek(0)
            process = subprocess.Popen(
                [sys.executable, "-P", "-S", "-m", __name__],
                stdin=job,
                stdout=output,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": search_path},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError:
            yield iter(())
            return
        stack.enter_context(process)
        stack.callback(process.kill)
        yield entries()


def _main() -> None:
    gc.set_threshold(200_000)  # parsing makes many objects, and few cycles
    folder, paths, trusted_before = marshal.loads(sys.stdin.buffer.read())

    def entry(path: str) -> CacheEntry | None:
        with suppress(OSError):
            return cache_entry(folder, path, None, trusted_before)
        return None

    for start in range(0, len(paths), _ENTRIES_A_PACK):
        pack = [entry(path) for path in paths[start : start + _ENTRIES_A_PACK]]
        # As bytes, since marshal reads a list from a file in very small pieces.
        marshal.dump(marshal.dumps(pack), sys.stdout.buffer)


if __name__ == "__main__":
    _main()
