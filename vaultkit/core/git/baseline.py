"""A checkout as it was at one moment, to tell later what has changed since. It runs no git."""

import os
import re
import stat
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from vaultkit.core.base.files import read_file
from vaultkit.core.git.info import git_dir

# These bound what a session's start reads. Other files are known by their time or size alone.
_MAX_FILES = 100
_MAX_BYTES = 100_000
_MOVE = re.compile(rb"\w+ (\w+) .*?> (\d+) ")


class Baseline(NamedTuple):
    """Of any checkout but `top`, only the moment is known."""

    moment: float
    top: str = ""
    last_move: str = ""  # of `HEAD`, as the function of this name gives it
    # The checksum and the number of lines of each uncommitted file, or None if git did not say.
    uncommitted: dict[str, list[int]] | None = None

    @classmethod
    def parse(cls, values: dict[str, Any]) -> "Baseline":
        files = values["uncommitted"]
        if files is not None:
            files = {path: [int(total), int(lines)] for path, (total, lines) in files.items()}
        return cls(float(values["moment"]), str(values["top"]), str(values["last_move"]), files)

    @classmethod
    def take(cls, moment: float, top: Path, uncommitted: list[str]) -> "Baseline":
        files = {path: content_of(top / path) for path in uncommitted[:_MAX_FILES]}
        return cls(moment, str(top), last_move(top), files)

    def earlier_files(self, top: Path) -> dict[str, list[int]]:
        return (self.top == str(top) and self.uncommitted) or {}

    def changed(self, top: Path, paths: Iterable[str]) -> list[str]:
        """Return those of these paths that were written since. A stash and its pop are no edit."""
        earlier = self.earlier_files(top)
        return [
            path
            for path in paths
            if changed_at(top / path) > self.moment
            and (path not in earlier or earlier[path] != content_of(top / path))
        ]


def content_of(path: Path) -> list[int]:
    """Return a file's checksum and its number of lines. For a large one, its size and 0."""
    try:
        found = path.lstat()
        if not stat.S_ISREG(found.st_mode) or found.st_size > _MAX_BYTES:
            return [found.st_size, 0]
        data = read_file(path, _MAX_BYTES)
    except OSError:
        return [-1, 0]
    return [zlib.crc32(data), 0 if b"\0" in data else data.count(b"\n")]


def changed_at(path: Path, missing_too: bool = True) -> float:
    """Return a file's time, or 0. With `missing_too`, a deleted one has its folder's time."""
    for place in (path, *path.parents) if missing_too else (path,):
        with suppress(OSError):
            return os.lstat(place).st_mtime
    return 0


def reflog_file(top: Path) -> Path:
    return (git_dir(top) or top) / "logs/HEAD"


def last_move(top: Path) -> str:
    """Return the commit and time of the last entry in `HEAD`'s reflog, or "" if no file has it."""
    with suppress(OSError), reflog_file(top).open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 4_096, 0))
        if found := _MOVE.match(file.read().rstrip().rpartition(b"\n")[2]):
            return f"{found[1].decode()} {int(found[2])}"
    return ""
