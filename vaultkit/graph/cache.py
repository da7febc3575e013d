"""The SQLite cache outside the vault. Whatever goes wrong with it, the caller gets a miss."""

import marshal
import os
import sqlite3
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from vaultkit.machine import cache_folder, folder_key

T = TypeVar("T")

FORMAT = 1
WAIT_SECONDS = 2.0
_PRODUCERS = (
    "text.py",
    "gitsync/history.py",
    *(f"graph/{name}.py" for name in ("cache", "entries", "index", "note", "parse")),
    *(f"notes/{name}.py" for name in ("anchors", "blocks", "canvas", "flat", "links")),
    "notes/conflict_markers.py",
    "notes/names.py",
    "notes/properties.py",
)
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS entries "
    "(shelf TEXT, key BLOB, sum INT, value BLOB, PRIMARY KEY (shelf, key))"
)


def cache_path(root: Path) -> Path:
    return cache_folder() / "vaults" / f"{folder_key(root)}.sqlite"


@cache
def code_version(*more: str) -> int:
    """Return a number that changes with the code that makes the values, so an upgrade reads none.

    A file that has moved raises an error, since changes to it would go unnoticed.
    """
    total = zlib.crc32(f"{FORMAT} {sys.version_info[:2]}".encode())
    for name in (*_PRODUCERS, *more):
        try:
            source = (Path(__file__).parent.parent / name).read_bytes()
        except OSError as error:
            # Not an OSError, which callers take for a cache miss.
            raise RuntimeError(f"A cache takes its version from {name}: {error}") from error
        total = zlib.crc32(source, total)
    return total


def using_cache(root: Path, action: Callable[[sqlite3.Connection], T]) -> T | None:
    """Run `action` in one transaction, or return None if the cache is busy or cannot be written.

    A damaged file is deleted, and `action` runs again on a new one.
    """
    path = cache_path(root)
    for _ in range(2):
        try:
            # It holds the text of private notes.
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as database, database:
                return action(database)
        except OSError:
            break
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
            if not name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
                break
            for suffix in ("", "-journal"):
                with suppress(OSError):
                    Path(f"{path}{suffix}").unlink()
    return None


def _checksum(version: int, key: bytes, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(key, version))


class Shelf:
    """One named map of plain values in a vault's cache.

    Each entry has a checksum that starts from the code's version, so one that is damaged or
    outdated is simply absent.
    """

    def __init__(self, root: Path, name: str) -> None:
        self._root = root
        self._name = name
        self._stale: list[bytes] = []

    def read(self) -> dict[str, Any]:
        return using_cache(self._root, lambda database: dict(self._entries(database))) or {}

    def write(self, values: dict[str, Any], remove: Iterable[str] = ()) -> None:
        keys = [*self._stale, *map(os.fsencode, remove)]
        self._stale = []

        def store(database: sqlite3.Connection) -> None:
            database.execute(_SCHEMA)
            database.executemany(
                "DELETE FROM entries WHERE shelf = ? AND key = ?",
                ((self._name, key) for key in keys),
            )
            database.executemany(
                "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)",
                (self._row(os.fsencode(key), marshal.dumps(values[key])) for key in values),
            )

        if values or keys:
            using_cache(self._root, store)

    def _row(self, key: bytes, data: bytes) -> tuple[str, bytes, int, bytes]:
        return self._name, key, _checksum(code_version(), key, data), data

    def _entries(self, database: sqlite3.Connection) -> Iterator[tuple[str, Any]]:
        database.execute(_SCHEMA)
        # The `+` keeps SQLite off the index: reading in file order is quicker.
        query = "SELECT key, sum, value FROM entries WHERE +shelf = ?"
        version = code_version()
        for key, checksum, data in database.execute(query, (self._name,)):
            if type(key) is type(data) is bytes and _checksum(version, key, data) == checksum:
                yield os.fsdecode(key), marshal.loads(data)
            else:
                self._stale.append(key)
