"""Accepted changes, one file each, kept until they are committed and in the checkout."""

import base64
import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from vaultkit.files import TEMP_PREFIX, read_if_present, write_atomic
from vaultkit.gitsync.change import Add, Change, Edit, IndexEntry, Receipt

FORMAT = 1
_DAY = 86_400


@dataclass
class Request:
    id: str
    change: Change
    shown: dict[str, str] = field(default_factory=dict)  # uncommitted files put in the vault


@dataclass(frozen=True)
class Queue:
    state: Path

    @property
    def folder(self) -> Path:
        return self.state / "queue"

    def path_of(self, request: Request) -> Path:
        return self.folder / f"{request.id}.json"

    def add(self, change: Change) -> Request:
        request = Request(f"{time.time_ns():020d}-{os.urandom(4).hex()}", change)
        self.store(request)
        return request

    def store(self, request: Request) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        stored = {"format": FORMAT, "shown": request.shown, **asdict(request.change)}
        write_atomic(self.path_of(request), to_json(stored))

    def read(self) -> tuple[list[Request], list[str]]:
        """The requests, oldest first, and a warning for each file that is not understood."""
        requests, warnings = [], []
        for path in sorted(self.folder.glob("[0-9]*.json")):
            try:
                requests.append(_request(path.stem, from_json(path.read_bytes())))
            except FileNotFoundError:
                continue
            except (ValueError, TypeError, KeyError) as error:
                warnings.append(
                    f"The queued change {path} was left alone: {error}. "
                    "Upgrade vaultkit, or move that file away if it is damaged."
                )
        return requests, warnings

    def remove(self, request: Request) -> None:
        self.path_of(request).unlink(missing_ok=True)

    def holds(self, request: Request) -> bool:
        return self.path_of(request).exists()

    # A receipt tells a waiting writer what the lock's holder did with its change.

    def write_receipt(self, request_id: str, receipt: Receipt) -> None:
        write_atomic(self.folder / f"{request_id}.receipt", to_json(asdict(receipt)))

    def receipt(self, request_id: str) -> Receipt | None:
        with suppress(ValueError, TypeError):
            data = read_if_present(self.folder / f"{request_id}.receipt")
            return Receipt(**from_json(data or b""))
        return None

    def receipts(self) -> Iterator[tuple[str, Receipt]]:
        for path in self.folder.glob("*.receipt"):
            if receipt := self.receipt(path.stem):
                yield path.stem, receipt

    def drop_receipt(self, request_id: str) -> None:
        (self.folder / f"{request_id}.receipt").unlink(missing_ok=True)

    def sweep(self) -> None:
        """Remove what killed writers left: receipts that nobody collected, and half a request."""
        for path in (*self.folder.glob("*.receipt"), *self.folder.glob(f"{TEMP_PREFIX}*")):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > _DAY:
                    path.unlink()


def _request(request_id: str, stored: dict[str, Any]) -> Request:
    if stored["format"] != FORMAT:
        raise ValueError(f"it has format {stored['format']}, and this vaultkit reads {FORMAT}")
    change = Change(
        stored["message"],
        tuple(Add(**add) for add in stored["adds"]),
        tuple(Edit(**edit) for edit in stored["edits"]),
        tuple(IndexEntry(**entry) for entry in stored["entries"]),
    )
    return Request(request_id, change, stored["shown"])


def to_json(value: object) -> bytes:
    """Bytes are stored as text where they are UTF-8, so that a person can read a queued note."""

    def stored(data: bytes) -> dict[str, str]:
        try:
            return {"$text": data.decode()}
        except UnicodeDecodeError:
            return {"$base64": base64.b64encode(data).decode()}

    return json.dumps(value, default=stored, indent=1).encode()


def from_json(data: bytes) -> Any:
    def loaded(value: dict[str, Any]) -> object:
        if "$base64" in value:
            return base64.b64decode(value["$base64"])
        return value["$text"].encode() if "$text" in value else value

    return json.loads(data, object_hook=loaded)
