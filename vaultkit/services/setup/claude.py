"""What set-up changes in Claude Code's settings: hooks, permission rules and the server."""

from functools import partial
from typing import Any

from vaultkit.services.setup.edits import (
    FileEdit,
    Wanted,
    drop_empty,
    json_edit,
    section,
    set_hooks,
    set_server,
)
from vaultkit.services.setup.installed import SERVER, client_files, value_at

# The memory folder can be anywhere, so the hook itself passes over other Markdown files.
_HOOK_EXTRAS = {"memory-read": {"if": "Read(//**/*.md)"}}


def _allow_rules(tools: str, commands: str) -> list[str]:
    rules = [f"mcp__{SERVER}__{tool}" for tool in tools.split()]
    return rules + [f"Bash(vaultkit {name} *)" for name in commands.split()]


# The `review` command can also start a client and write, so only its tool is allowed.
_ALLOW_READS = _allow_rules(
    tools="brief search read check overview review",
    commands="brief search check status decisions overview",
)
# `confirm` and `answer` speak for the human, so no rule allows them.
_ALLOW_WRITES = _allow_rules(
    tools="update handoff close remember decide fix recheck prune",
    commands="update handoff close remember decide fix recheck prune log ask sync",
)
_PROGRAMS = [
    form.format(name)
    for name in ("vaultkit", "second-brain")
    for form in ("{}", "*/{}", "uv run {}")
] + ["* -m vaultkit"]
# A rule that starts with `*` also matches a note's text in the arguments of another command.
_ASK = [
    f"Bash({program} {command}*)" for command in ("confirm", "clockout") for program in _PROGRAMS
] + ["Bash(vaultkit brief *--agent*)"]  # which starts a paid client
_ASK_OF_RELEASE_0_1 = ["Bash(*vaultkit confirm*)", "Bash(*second-brain confirm*)"]


def claude_edits(wanted: Wanted) -> list[FileEdit]:
    files = client_files("claude")
    hooks = partial(set_hooks, wanted=wanted, read_tool="Read", extras=_HOOK_EXTRAS)
    server = partial(set_server, key=files.servers_key, wanted=wanted, defaults={"type": "stdio"})
    return [
        json_edit(files.hooks, hooks, partial(_set_permissions, wanted=wanted)),
        json_edit(files.servers, server),
    ]


def allows_writes(settings: Any) -> bool:
    """Say whether an earlier set-up was given `--unattended`."""
    rules = value_at(settings, "permissions", "allow")
    return isinstance(rules, list) and all(rule in rules for rule in _ALLOW_WRITES)


def _set_permissions(settings: Any, wanted: Wanted) -> None:
    # Without the whole set, a rule for a write is one that the user chose, and it stays.
    if allows_writes(settings) and not wanted.unattended:
        _remove_rules(settings, "allow", _ALLOW_WRITES)
    if wanted.remove:
        _remove_rules(settings, "allow", _ALLOW_READS)
        _remove_rules(settings, "ask", _ASK)
    else:
        _add_rules(settings, "ask", _ASK)
        _add_rules(settings, "allow", _ALLOW_READS)
    if wanted.unattended:
        _add_rules(settings, "allow", _ALLOW_WRITES)
    _remove_rules(settings, "ask", _ASK_OF_RELEASE_0_1)


def _add_rules(settings: Any, kind: str, ours: list[str]) -> None:
    rules = section(section(settings, "permissions", dict), kind, list)
    rules += [rule for rule in ours if rule not in rules]


def _remove_rules(settings: Any, kind: str, ours: list[str]) -> None:
    rules = value_at(settings, "permissions", kind)
    if isinstance(rules, list) and any(rule in rules for rule in ours):
        rules[:] = [rule for rule in rules if rule not in ours]
        drop_empty(settings, "permissions", kind)
