"""What the disk shows of a git checkout without opening a file. Git is asked for the rest."""

import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

# Some disks set the two times of one write a moment apart.
_SAME_MOMENT_NS = 10_000_000


def is_checkout(folder: Path) -> bool:
    """Return whether the folder is the top of a checkout, a linked worktree or a submodule."""
    return os.path.lexists(folder / ".git")


def checkout_top(folder: Path) -> Path | None:
    """Return the top of the checkout that holds the folder, or None outside git."""
    return next(filter(is_checkout, (folder, *folder.parents)), None)


def fingerprint(git_folder: Path) -> str:
    """Identify one repository through renames of its folder and its remote, or return "".

    git writes this file once, when it makes the repository. A new clone has another.
    """
    try:
        found = (git_folder / "description").stat()
    except OSError:
        return ""
    return f"{found.st_ino}-{found.st_mtime_ns}"


def may_be_a_copy(git_folder: Path) -> bool:
    """Say whether a repository's fingerprint could be that of an earlier one.

    A copy can keep the file's time, and be given the inode of another copy that was deleted.
    """
    with suppress(OSError):
        found = (git_folder / "description").stat()
        return found.st_ctime_ns - found.st_mtime_ns > _SAME_MOMENT_NS
    return True


def stamp_of(paths: Iterable[Path | str]) -> int:
    """Return a number that changes when one of these files is written, added or removed."""
    total = 0
    for path in paths:
        total = zlib.crc32(os.fsencode(path), total)
        try:
            status = os.stat(path)  # noqa: PTH116
        except OSError:
            continue
        total = zlib.crc32(b"%d %d %d" % (status.st_mtime_ns, status.st_size, status.st_ino), total)
    return total
