"""Answers that a hook needs at once, prepared by a process of their own and then cached.

A hook gives up after a second, but the process that it started carries on, so even a slow answer
is there the next time. A cached answer holds while the files that it came from are unchanged.

A module that prepares answers has two functions, which take the same strings: `watched` returns
those files and folders, and `prepare` returns the answer as JSON values.
"""

import json
import os
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import vaultkit
from vaultkit.files import within, write_atomic
from vaultkit.machine import cache_folder, settings_path

if TYPE_CHECKING:
    from subprocess import Popen

FORMAT = 1
# Not everything that an answer depends on is watched: a slow drive may have hidden a note.
_MAX_AGE_SECONDS = 3_600
_KEPT_SECONDS = 30 * 86_400
_PREPARE_SECONDS = 60.0
_PATIENCE_SECONDS = 0.65
_NOT_CACHED = (OSError, ValueError, LookupError, TypeError)


def prepared(module: str, *args: str, meanwhile: Callable[[], Any] | None = None) -> Any:
    """Return a module's answer for the working folder, and wait for it if it is not cached.

    `meanwhile` works out a rougher answer, which is returned if the real one is late.
    """
    started = time.monotonic()
    with suppress(*_NOT_CACHED):
        return _cached(module, args)
    from subprocess import TimeoutExpired

    process = start_preparing(module, *args)
    if meanwhile is None:
        process.wait()
        return _cached(module, args)
    rough = meanwhile()
    with suppress(TimeoutExpired, *_NOT_CACHED):
        process.wait(max(started + _PATIENCE_SECONDS - time.monotonic(), 0))
        return _cached(module, args)
    return rough


def start_preparing(module: str, *args: str) -> "Popen[bytes]":
    from vaultkit.agents.detached import start_detached

    return start_detached(__name__, module, *args)


def hooks_folder() -> Path:
    return cache_folder() / "hooks"


def _cached(module: str, args: tuple[str, ...]) -> Any:
    """Raise LookupError, or the error of reading it, if the cache has no current answer."""
    question = _question(module, args)
    stored = json.loads(_file_for(question).read_bytes())
    is_current = (
        stored["question"] == question
        and 0 <= time.time() - stored["made"] < _MAX_AGE_SECONDS
        and stored["state"] == _state(stored["watched"])
    )
    if not is_current:
        raise LookupError("the answer is out of date")
    return stored["answer"]


def _store(module_name: str, args: tuple[str, ...]) -> None:
    with suppress(*_NOT_CACHED):
        _cached(module_name, args)
        return
    module = import_module(module_name)
    watched = [str(path) for path in (*module.watched(*args), settings_path(), module.__file__)]
    question = _question(module_name, args)
    # The state is taken first, so that a change during the work makes the answer out of date.
    stored = {"question": question, "made": time.time(), "watched": watched}
    stored["state"] = _state(watched)
    stored["answer"] = module.prepare(*args)
    hooks_folder().mkdir(parents=True, exist_ok=True)
    write_atomic(_file_for(question), json.dumps(stored).encode())
    for path in hooks_folder().iterdir():
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()


def _question(module: str, args: tuple[str, ...]) -> str:
    """Name everything besides files that chooses the answer."""
    prefixes = ("VAULTKIT_", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_PROJECT_DIR_NAME")
    settings = sorted(item for item in os.environ.items() if item[0].startswith(prefixes))
    return json.dumps([FORMAT, vaultkit.__version__, module, str(Path.cwd()), args, settings])


def _file_for(question: str) -> Path:
    return hooks_folder() / f"answer-{zlib.crc32(question.encode()):08x}.json"


def _state(watched: list[str]) -> str:
    """Return today's date, with a checksum of the names, sizes and times of the watched files."""
    total = 0
    for top in watched:
        # A folder counts only by its files: Claude Code makes an empty one as it starts.
        paths = [] if Path(top).is_dir() else [top]
        for folder, _, names in os.walk(top):
            paths += (f"{folder}/{name}" for name in names)
        for path in paths:
            # There may be thousands, and pathlib would double the cost.
            with suppress(OSError):
                stat = os.stat(path)  # noqa: PTH116
                total += zlib.crc32(os.fsencode(f"{path} {stat.st_size} {stat.st_mtime_ns}"))
    return f"{time.strftime('%Y-%m-%d')} {total}"


if __name__ == "__main__":
    try:
        within(_PREPARE_SECONDS, lambda: _store(sys.argv[1], tuple(sys.argv[2:])))
    finally:
        os._exit(0)  # A normal exit would wait for any thread that is stuck on a hung drive.
