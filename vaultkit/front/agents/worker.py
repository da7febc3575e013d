"""Runs a function in a process that outlives the hook that started it."""

import os
import subprocess
import sys
from collections.abc import Callable
from importlib import import_module


def start_worker(
    function: Callable[..., None], *args: str, is_awaited: bool = False
) -> "subprocess.Popen[bytes]":
    """Start a module's top-level function, which must limit its own time.

    The process gets its own session and none of the client's pipes, or the client would wait for
    it or kill it. If it `is_awaited`, its `stdout` ends when it exits or calls `release_hook`.
    """
    link = subprocess.PIPE if is_awaited else subprocess.DEVNULL
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, function.__module__, function.__name__, *args],
        stdin=link,
        stdout=link,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )


def release_hook() -> None:
    """In an awaited worker, let its hook go on, and return once that hook has ended."""
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdin.read()


if __name__ == "__main__":
    try:
        getattr(import_module(sys.argv[1]), sys.argv[2])(*sys.argv[3:])
    finally:
        os._exit(0)  # A normal exit would wait for any thread that is stuck on a hung drive.
