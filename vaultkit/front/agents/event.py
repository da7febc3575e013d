"""The JSON object that a client sends to a hook on stdin, and a hook's one-line notices."""

import json
import os
import sys
from typing import Any

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import within
from vaultkit.core.base.text import one_line, shortened

Event = dict[str, Any]

# The event after a tool call holds the tool's whole output.
_MAX_BYTES = 20_000_000


def notice(text: str) -> str:
    return f"vaultkit: {shortened(one_line(text), 500)}"


def enter_project(seconds: float) -> Event:
    """Read the event and go to its folder. With no event, as when run by hand, stay here."""
    try:
        event = within(seconds, _read_event)
    except (OSError, ValueError, RecursionError) as error:
        raise bad_event() from error
    if not isinstance(folder := event.get("cwd") or ".", str):
        raise bad_event()
    try:
        os.chdir(folder)
    except (OSError, ValueError) as error:
        problem = f"The session's folder {folder} cannot be opened."
        raise VaultkitError("bad-event", problem, "Run `vaultkit brief` in the project.") from error
    return event


def bad_event() -> VaultkitError:
    problem = "The hook's input is not the JSON object that an agent sends."
    return VaultkitError("bad-event", problem, "Run `vaultkit brief` instead.")


def _read_event() -> Event:
    """Return the event, or an empty one when the hook is run by hand with no input.

    Reading stops at the object's end, since a caller may leave the pipe open.
    Raises ValueError if the input is no JSON object.
    """
    if sys.stdin is None or sys.stdin.isatty():
        return {}
    data = b""
    while len(data) < _MAX_BYTES and (more := os.read(sys.stdin.fileno(), 1_000_000)):
        data += more
        if data.rstrip().endswith(b"}"):
            try:
                return _parsed(data)
            except ValueError:
                continue
    return _parsed(data) if data.strip() else {}


def _parsed(data: bytes) -> Event:
    event = json.loads(data)
    if not isinstance(event, dict):
        raise ValueError("the input is no JSON object")
    return event
