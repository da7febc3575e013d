"""The SQLite files in the cache that hold a vault's search index and its vectors."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from vaultkit.core.base.cache import cache_path

T = TypeVar("T")

WAIT_SECONDS = 2.0


def database_path(vault: Path, name: str) -> Path:
    return cache_path(vault, f"{name}.sqlite")


def with_database(path: Path, action: Callable[[sqlite3.Connection], T]) -> T | None:
    """Run `action` in one transaction, or return None if the file is busy or cannot be written.

    A damaged file is deleted, and `action` runs again on a new one.
    """
    for _ in range(2):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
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
