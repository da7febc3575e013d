"""Reads the JSON object that a client sends to a hook on stdin."""

import json
import os
import sys
from typing import Any

Event = dict[str, Any]

# The event after a tool call holds the tool's whole output.
_MAX_BYTES = 20_000_000


def read_event() -> Event:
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
