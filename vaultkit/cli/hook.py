"""Runs a hook and ends the process, always with exit code 0. Loads no typer."""

import os
import sys
from contextlib import suppress
from typing import NoReturn


def run_hook(event: str, vault: str | None, dry_run: bool = False) -> NoReturn:
    from vaultkit.agents.hooks import respond

    text = respond(event, vault, dry_run=dry_run)
    with suppress(OSError, AttributeError):  # the agent may be gone, and stdout with it
        sys.stdout.write(f"{text}\n" if text else "")
        sys.stdout.flush()
    # A normal exit would wait for any thread that is stuck on a hung drive.
    os._exit(0)
