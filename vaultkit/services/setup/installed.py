"""Finds vaultkit's hooks and server in a client's parsed settings.

Each is known by its command line, so it is found whichever installation wrote it.
"""

import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from vaultkit.services.setup.command_line import Invocation, invocation

SERVER = "vaultkit"
# Each `vaultkit hook` command, with the clients' name for the event that runs it.
HOOK_EVENTS = {
    "session-start": "SessionStart",
    "session-end": "SessionEnd",
    "memory-read": "PostToolUse",
    "subagent-start": "SubagentStart",
    "prompt": "UserPromptSubmit",
}


class PlacedHook(NamedTuple):
    """One hook of any program, with its place in a client's settings."""

    event: str
    group_number: int
    number: int
    values: Any


def all_hooks(settings: Any) -> Iterator[PlacedHook]:
    for event in HOOK_EVENTS.values():
        for group_number, group in enumerate(_list_at(settings, "hooks", event)):
            for number, values in enumerate(_list_at(group, "hooks")):
                yield PlacedHook(event, group_number, number, values)


def our_hooks(settings: Any, name: str) -> list[tuple[PlacedHook, Invocation]]:
    """Return the hooks that do nothing but run `vaultkit hook NAME` at its event."""
    found = []
    for hook in all_hooks(settings):
        called = _shell_invocation(value_at(hook.values, "command"))
        if called and called.args == ("hook", name) and hook.event == HOOK_EVENTS[name]:
            found.append((hook, called))
    return found


def our_server(settings: Any, key: str) -> Invocation | None:
    """Return what the server with our name runs, unless it is absent or another program."""
    server = value_at(settings, key, SERVER)
    words = [value_at(server, "command"), *_list_at(server, "args")]
    called = invocation([str(word) for word in words])
    return called if called and called.args == ("mcp",) else None


def value_at(value: Any, *keys: str) -> Any:
    """Follow keys through nested settings. Return None where one is absent."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _list_at(settings: Any, *keys: str) -> list[Any]:
    value = value_at(settings, *keys)
    return value if isinstance(value, list) else []


def _shell_invocation(line: object) -> Invocation | None:
    try:
        return invocation(shlex.split(line)) if isinstance(line, str) else None
    except ValueError:  # The line has quoting that only its own shell understands.
        return None
