"""Adds vaultkit's hooks and MCP server to a client's parsed settings, and takes them out."""

import shlex
from collections.abc import Mapping
from typing import Any

from vaultkit.services.setup.command_line import command
from vaultkit.services.setup.installed import HOOK_EVENTS, SERVER, our_hooks, our_server, value_at
from vaultkit.services.setup.settings import Wanted, drop_empty, section

# In seconds. Codex warns of a longer one at the end of a session.
_TIMEOUTS = {
    "session-start": 20,
    "session-end": 3,
    "memory-read": 5,
    "subagent-start": 10,
    "prompt": 5,
}


def set_hooks(
    settings: Any, wanted: Wanted, read_tool: str, extras: Mapping[str, Mapping[str, object]]
) -> None:
    """Make the wanted hooks our only ones. Options that the user has changed on one stay.

    `read_tool` is the tool with which the client reads a file. `extras` has its own options for
    some hooks.
    """
    for name, event in HOOK_EVENTS.items():
        if name not in wanted.hooks:
            _remove_hook(settings, name)
            continue
        groups = section(section(settings, "hooks", dict), event, list)
        line = shlex.join(command("hook", name, vault=wanted.vault))
        options = {"timeout": _TIMEOUTS[name], **extras.get(name, {})}
        present = [hook.values for hook, _ in our_hooks(settings, name)]
        for values in present:
            values.update({**options, **values, "command": line})
        if not present:
            group: dict[str, object] = {"matcher": read_tool} if name == "memory-read" else {}
            groups.append(group | {"hooks": [{"type": "command", "command": line, **options}]})


def set_server(settings: Any, key: str, wanted: Wanted, defaults: dict[str, Any]) -> None:
    """Register the server or remove it. What the user has set on it, but its command, stays."""
    if not wanted.server:
        if our_server(settings, key):
            del settings[key][SERVER]
            drop_empty(settings, key)
        return
    python, *args = command("mcp", vault=wanted.vault)
    launch = {"command": python, "args": args}
    server = value_at(settings, key, SERVER)
    if server is None and key not in settings:
        settings[key] = {SERVER: launch | defaults}
    elif server is None:
        section(settings, key, dict)[SERVER] = launch | defaults
    elif our_server(settings, key):
        server.update({name: value for name, value in launch.items() if server[name] != value})
    else:
        raise ValueError(f"`{key}` has another program under the name {SERVER}")


def _remove_hook(settings: Any, name: str) -> None:
    # The last goes first, so that the places of the others stay right.
    for hook, _ in reversed(our_hooks(settings, name)):
        groups = settings["hooks"][hook.event]
        del groups[hook.group_number]["hooks"][hook.number]
        if not groups[hook.group_number]["hooks"]:
            del groups[hook.group_number]
        drop_empty(settings, "hooks", hook.event)
