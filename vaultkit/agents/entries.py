"""Adds vaultkit's hooks and MCP server to a client's parsed settings, and takes them out."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from vaultkit.agents.settings import drop_empty, section
from vaultkit.wiring.command_line import command
from vaultkit.wiring.installed import HOOK_EVENTS, SERVER, our_hooks, our_server, value_at


class HookOptions(NamedTuple):
    """What a client is told about a hook besides its command. `matcher` names tools."""

    values: Mapping[str, object]
    matcher: str | None = None


def set_hooks(settings: Any, wanted: Mapping[str, HookOptions], vault: Path | None) -> None:
    """Make the wanted hooks our only ones. Options that the user has changed on one stay."""
    for name, event in HOOK_EVENTS.items():
        if name not in wanted:
            _remove_hook(settings, name)
            continue
        groups = section(section(settings, "hooks", dict), event, list)
        line = shlex.join(command("hook", name, vault=vault))
        options, matcher = wanted[name]
        present = [hook.values for hook, _ in our_hooks(settings, name)]
        for values in present:
            values.update({**options, **values, "command": line})
        if not present:
            group: dict[str, object] = {"matcher": matcher} if matcher else {}
            groups.append(group | {"hooks": [{"type": "command", "command": line, **options}]})


def add_server(settings: Any, key: str, vault: Path | None, defaults: dict[str, Any]) -> None:
    """Register the server. Whatever the user has set on it, other than its command, stays."""
    python, *args = command("mcp", vault=vault)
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


def remove_server(settings: Any, key: str) -> None:
    if our_server(settings, key):
        del settings[key][SERVER]
        drop_empty(settings, key)


def _remove_hook(settings: Any, name: str) -> None:
    # The last goes first, so that the places of the others stay right.
    for hook, _ in reversed(our_hooks(settings, name)):
        groups = settings["hooks"][hook.event]
        del groups[hook.group_number]["hooks"][hook.number]
        if not groups[hook.group_number]["hooks"]:
            del groups[hook.group_number]
        drop_empty(settings, "hooks", hook.event)
