"""The last background sync's failure. Nobody saw its output, so `brief` and `status` show it."""

import datetime
import json
from contextlib import suppress
from pathlib import Path

from vaultkit.context import Context
from vaultkit.files import read_if_present, write_atomic
from vaultkit.machine import state_folder

FORMAT = 1


def record_failure(context: Context, reason: str) -> None:
    stored = {"format": FORMAT, "at": f"{datetime.datetime.now():%Y-%m-%d %H:%M}", "reason": reason}
    _path(context).parent.mkdir(parents=True, exist_ok=True)
    write_atomic(_path(context), json.dumps(stored).encode())


def clear_failure(context: Context) -> None:
    with suppress(OSError):
        _path(context).unlink()


def last_failure(context: Context) -> str | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(read_if_present(_path(context)) or b"")
        return f"The background sync of {stored['at']} did not finish: {stored['reason']}"
    return None


def _path(context: Context) -> Path:
    return state_folder() / "vaults" / context.key / "failed-sync.json"
