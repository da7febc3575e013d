"""vaultkit's entries in an agent's settings: hooks, the MCP server and the permission rule.

Each is known by its content, so a later run finds it whichever installation wrote it.
"""

import shlex
from pathlib import Path
from typing import Any

from vaultkit.agents.launch import command, runs
from vaultkit.agents.settings import section

SERVER = "vaultkit"
# Each event's command and its time limit in seconds. Codex warns at more than 3 for the end.
_HOOKS = {"SessionStart": ("session-start", 20), "SessionEnd": ("session-end", 3)}
# The leading `*` covers a path before the command, and `python -m`.
_ASK = ("Bash(*vaultkit confirm*)", "Bash(*second-brain confirm*)")


def add_hooks(settings: dict[str, Any], vault: Path | None) -> None:
    for event, (name, seconds) in _HOOKS.items():
        groups = section(section(settings, "hooks", dict), event, list)
        line = shlex.join(command("hook", name, vault=vault))
        ours = [hook for group in groups for hook in _our_hooks(group, name)]
        for hook in ours:
            hook["command"] = line
        if not ours:
            groups.append({"hooks": [{"type": "command", "command": line, "timeout": seconds}]})


def remove_hooks(settings: dict[str, Any]) -> None:
    for event, (name, _) in _HOOKS.items():
        groups = _at(settings, "hooks", event)
        for group in list(groups) if isinstance(groups, list) else ():
            for hook in _our_hooks(group, name):
                group["hooks"].remove(hook)
                if not group["hooks"]:
                    groups.remove(group)
                    _drop_empty(settings, "hooks", event)


def add_ask_rules(settings: dict[str, Any]) -> None:
    rules = section(section(settings, "permissions", dict), "ask", list)
    rules += [rule for rule in _ASK if rule not in rules]


def remove_ask_rules(settings: dict[str, Any]) -> None:
    rules = _at(settings, "permissions", "ask")
    if isinstance(rules, list) and any(rule in rules for rule in _ASK):
        rules[:] = [rule for rule in rules if rule not in _ASK]
        _drop_empty(settings, "permissions", "ask")


def add_server(settings: Any, key: str, vault: Path | None, defaults: dict[str, Any]) -> None:
    """Whatever the user has set on our server, other than its command, stays."""
    python, *args = command("mcp", vault=vault)
    launch = {"command": python, "args": args}
    server = _at(settings, key, SERVER)
    if server is None and key not in settings:
        settings[key] = {SERVER: launch | defaults}
    elif server is None:
        section(settings, key, dict)[SERVER] = launch | defaults
    elif _is_our_server(server):
        server.update({name: value for name, value in launch.items() if server[name] != value})
    else:
        raise ValueError(f"`{key}` has another program under the name {SERVER}")


def remove_server(settings: Any, key: str) -> None:
    if _is_our_server(_at(settings, key, SERVER)):
        del settings[key][SERVER]
        _drop_empty(settings, key)


def _our_hooks(group: object, name: str) -> list[dict[str, Any]]:
    hooks = _at(group, "hooks")
    return [hook for hook in hooks if _is_our_hook(hook, name)] if isinstance(hooks, list) else []


def _is_our_hook(hook: object, name: str) -> bool:
    line = _at(hook, "command")
    try:
        return isinstance(line, str) and runs(shlex.split(line), "hook", name)
    except ValueError:  # quoting that only its own shell understands
        return False


def _is_our_server(server: object) -> bool:
    args = _at(server, "args")
    return isinstance(args, list) and runs([str(_at(server, "command")), *map(str, args)], "mcp")


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _drop_empty(settings: Any, key: str, *deeper: str) -> None:
    if key in settings and deeper:
        _drop_empty(settings[key], *deeper)
    if key in settings and not settings[key]:
        del settings[key]
