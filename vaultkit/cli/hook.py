"""Runs a hook and ends the process, always with exit code 0. It does not load typer."""

import os
import sys
from contextlib import suppress
from typing import NoReturn

SESSION_HOOKS = ("session-start", "session-end")
HOOK_NAMES = (*SESSION_HOOKS, "memory-read", "subagent-start", "prompt")


def run_hook(event: str, vault: str | None, dry_run: bool = False) -> NoReturn:
    if event in SESSION_HOOKS:
        from vaultkit.agents import hooks

        text = hooks.respond(event, vault, dry_run=dry_run)
    else:
        from vaultkit.agents import just_in_time

        text = just_in_time.respond(event, vault)
    with suppress(OSError, AttributeError):  # the agent may be gone, and stdout with it
        sys.stdout.write(f"{text}\n" if text else "")
        sys.stdout.flush()
    # A normal exit would wait for any thread that is stuck on a hung drive.
    os._exit(0)
