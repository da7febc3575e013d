"""Answers about one folder that are kept in the cache between runs. Losing them costs only time."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from vaultkit.files import write_atomic
from vaultkit.machine import cache_folder, folder_key


class CachedValues:
    """A map of JSON values. A file that is damaged, or has another format, reads as empty.

    With `most`, only that many of the latest entries are saved.
    """

    def __init__(self, name: str, folder: Path, format: int | str, most: int = 0) -> None:
        self._file = cache_folder() / "continuity" / f"{folder_key(folder)}-{name}.json"
        self._format, self._most = format, most
        self._values: dict[str, Any] = {}
        self._is_changed = False
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            stored = json.loads(self._file.read_bytes())
            if stored["format"] == format:
                self._values = dict(stored["values"])

    def get(self, key: str) -> Any:
        return self._values.get(key)

    def set(self, key: str, value: object) -> None:
        self._values[key] = value
        self._is_changed = True

    def save(self) -> None:
        if self._is_changed:
            values = dict(list(self._values.copy().items())[-self._most :])
            data = json.dumps({"format": self._format, "values": values}).encode()
            with suppress(OSError):
                # It holds the titles of private notes.
                self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_atomic(self._file, data)
            self._is_changed = False
