"""Runs the hooks that speak during a session. Each is silent if it is late or anything fails."""

import json
import os
import re
from importlib import import_module
from typing import NamedTuple

from vaultkit.agents.event import read_event
from vaultkit.agents.launch import widen_path
from vaultkit.files import within
from vaultkit.text import one_line, shortened


class _Hook(NamedTuple):
    """`module` has a function `lines_for(event, vault)`. It is imported only when it is needed."""

    module: str
    event_name: str
    seconds: float


# The limits leave room for Python's own start.
HOOKS = {
    "memory-read": _Hook("memory_read", "PostToolUse", 0.9),
    "subagent-start": _Hook("subagent_start", "SubagentStart", 8.0),
    "prompt": _Hook("recall", "UserPromptSubmit", 0.9),
}
_MAX_LINE = 600
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def respond(name: str, vault: str | None) -> str:
    """Return the JSON that adds the hook's lines to the agent's context, or nothing."""
    hook = HOOKS[name]

    def lines() -> list[str]:
        widen_path()
        event = read_event()
        os.chdir(event.get("cwd") or ".")
        return list(import_module(f"vaultkit.agents.{hook.module}").lines_for(event, vault))

    try:
        said = within(hook.seconds, lines)
    except Exception:
        # These hooks only add to a session. The session-start hook reports what is broken.
        return ""
    if not said:
        return ""
    text = "\n".join(_CONTROL.sub("\ufffd", shortened(one_line(line), _MAX_LINE)) for line in said)
    output = {"hookEventName": hook.event_name, "additionalContext": text}
    return json.dumps({"hookSpecificOutput": output}, ensure_ascii=False)
