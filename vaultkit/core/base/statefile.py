"""Reads and writes the versioned files that vaultkit stores.

Each has a `format` number. Reading one has three ways to fail, and each caller decides what they
mean for its file: `OSError`, `Damaged`, and `TooNew` for a newer vaultkit's file.
docs/configuration.md lists the formats.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from vaultkit.core.base.errors import future_format
from vaultkit.core.base.files import read_if_present, write_atomic
from vaultkit.core.base.text import decode

T = TypeVar("T")
Values = dict[str, Any]

_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class Damaged(ValueError):
    """A file does not hold what its format says."""


def checked_format(found: object, known: int, name: object) -> int:
    """Return a file's format number. Refuse one that is newer than `known`, or is no number."""
    if type(found) is not int or found < 1:
        raise Damaged("`format` is not a version")
    if found > known:
        raise future_format(name, found, known)
    return found


class JsonFormat(Generic[T]):
    """One kind of stored JSON object.

    `parse` builds the value from the object's keys, and may raise any error of a wrong shape.
    `migrations` maps an older format to a function that returns the keys of the next one.
    `dumps` and `loads` are for a format with a layout of its own.
    """

    def __init__(
        self,
        version: int,
        parse: Callable[[Values], T],
        *,
        migrations: dict[int, Callable[[Values], Values]] | None = None,
        dumps: Callable[[Values], str] = json.dumps,
        loads: Callable[[str], Values] = json.loads,
    ) -> None:
        self._version = version
        self._parse = parse
        self._migrations = migrations or {}
        self._dumps = dumps
        self._loads = loads

    def from_bytes(self, data: bytes, name: object) -> T:
        """Parse a file's bytes. `name` stands for the file in the message to upgrade."""
        try:
            values = self._loads(decode(data))
            found = checked_format(values.pop("format"), self._version, name)
            for version in range(found, self._version):
                values = self._migrations[version](values)
            return self._parse(values)
        except _WRONG_SHAPE as error:
            raise Damaged(str(error)) from error

    def to_bytes(self, values: Values) -> bytes:
        return self._dumps({"format": self._version, **values}).encode()

    def read(self, path: Path) -> T | None:
        """Return the file's value, or None if there is no file."""
        data = read_if_present(path)
        return None if data is None else self.from_bytes(data, path)

    def write(self, path: Path, values: Values) -> None:
        """Replace the file in one step, and make its folder if that is missing."""
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, self.to_bytes(values))
