"""The one cache: values that are slow to work out, kept between runs.

Deleting it costs only time, so no lock, choice or evidence belongs in it. Whatever goes wrong with
a cache file, the caller gets a miss.
"""

import marshal
import os
import sys
import zlib
from collections.abc import Callable, Container, Hashable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar

from vaultkit.core.base.files import PACKAGE_FOLDER, write_atomic
from vaultkit.core.base.machine import cache_folder, folder_key

T = TypeVar("T")


@cache
def code_version() -> int:
    """Return a number that changes with any of vaultkit's files, so an upgrade reads no value."""
    version = zlib.crc32(sys.version.encode())
    for folder, subfolders, names in os.walk(PACKAGE_FOLDER):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__", "bundled"})
        for path in (f"{folder}/{name}" for name in sorted(names)):
            status = os.stat(path)  # noqa: PTH116  (every hook waits for this, and pathlib is slower)
            stamp = f"{path} {status.st_size} {status.st_mtime_ns}"
            version = zlib.crc32(os.fsencode(stamp), version)
    return version


def cache_path(folder: Path, name: str) -> Path:
    """Return the file of one named cache about a folder."""
    return cache_folder() / "folders" / folder_key(folder) / name


def digest_of(*values: object) -> bytes:
    """Return a short key or stamp that stands for these texts, or other values with a `str`."""
    import hashlib  # slow to load, and most hooks need none

    text = "\0".join(map(str, values))
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:12]


class Cache:
    """A named map of values about one folder, such as a vault or a repository.

    A value is stored with a stamp, which stands for all that it was worked out from, and is
    returned only for an equal stamp. Keys, stamps and values are plain: numbers, texts, bytes and
    the built-in containers, but no named tuples. A `with` block saves the changes, even if it is
    interrupted. With a `limit`, only that many of the latest values are saved.
    """

    def __init__(self, folder: Path, name: str, limit: int = 0) -> None:
        self._path = cache_path(folder, name)
        self._limit = limit
        self._entries = self._read()
        self._changes: dict[Hashable, bytes | None] = {}
        self._used: set[Hashable] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.save()

    def __iter__(self) -> Iterator[Any]:
        return iter(self._entries.copy())

    def get(self, key: Hashable, stamp: object, compute: Callable[[], T]) -> T:
        """Return the stored value, or else compute and store it."""
        value: T
        entry = self._entry(key)
        if entry and entry[0] == stamp:
            value = entry[1]
        else:
            self.put(key, value := compute(), stamp)
        return value

    def find(self, key: Hashable, stamp: object = None) -> Any:
        """Return the value that was stored with this stamp, or None."""
        entry = self._entry(key)
        return entry[1] if entry and entry[0] == stamp else None

    def put(self, key: Hashable, value: Any, stamp: Any = None) -> None:
        if self._entry(key) != (stamp, value):
            self._entries[key] = self._changes[key] = marshal.dumps((stamp, value))

    def contents(self) -> dict[Any, Any]:
        """Return every value by its key, whatever its stamp."""
        return {key: marshal.loads(data)[1] for key, data in self._entries.copy().items()}

    def keep_only(self, keys: Container[Any]) -> None:
        for key in [key for key in self if key not in keys]:
            del self._entries[key]
            self._changes[key] = None

    def drop_unused(self) -> None:
        """Forget the values that this run has neither asked for nor stored."""
        self.keep_only(self._used)

    def save(self) -> None:
        """Write this run's changes on top of what other runs have saved meanwhile."""
        changes, self._changes = self._changes.copy(), {}
        if not changes:
            return
        entries = [(key, data) for key, data in (self._read() | changes).items() if data]
        content = marshal.dumps(dict(entries[-self._limit :]))
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_atomic(self._path, _checksum(content) + content)

    def _entry(self, key: Hashable) -> tuple[Any, Any] | None:
        self._used.add(key)
        data = self._entries.get(key)
        return marshal.loads(data) if data else None

    def _read(self) -> dict[Hashable, bytes]:
        """Each value stays packed until it is asked for, so a large cache opens quickly."""
        with suppress(OSError):
            stored = memoryview(self._path.read_bytes())
            if stored[:4] == _checksum(stored[4:]):
                entries: dict[Hashable, bytes] = marshal.loads(stored[4:])
                return entries
        return {}


def _checksum(content: bytes | memoryview) -> bytes:
    """It starts from the code's version, so a damaged file and an outdated one both fail it."""
    return zlib.crc32(content, code_version()).to_bytes(4)
