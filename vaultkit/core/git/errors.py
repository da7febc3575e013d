"""The errors that stop a write, their messages, and git's output made safe to show."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from vaultkit.core.base.files import explain
from vaultkit.core.base.text import one_line, shortened

_NEARLY_FULL_BYTES = 1_000_000


class Blocked(Exception):
    """The checkout cannot be changed now. The text says why, and what to do."""


class BranchMoved(Exception):
    """Somebody else committed or switched branch first, so the work must be redone."""


def without_credentials(text: str) -> str:
    """Drop the user and password from URLs. A token is often given as the user."""
    text = re.sub(r"(?i)\b(https?://)[^/\s]*@", r"\1", text)
    return re.sub(r"(?i)\b([a-z][a-z0-9+]{0,15}://[^/\s:@]*):[^/\s]*@", r"\1@", text)


def quotable(said: str, length: int = 400) -> str:
    """Put what git said on one line, without credentials. Some hosts take one in the query."""
    text = re.sub(r"(?i)\b(https?://[^\s?]*)\?[^\s'\"]*", r"\1", without_credentials(said))
    return shortened(one_line(text), length).rstrip(".")


def git_failure(said: str, folder: Path) -> str:
    """Describe a failure that has no advice of its own, and give the next step."""
    if is_full(folder):  # git often leaves this cause out
        return (
            f"There is no space left on the disk that holds {folder}. Free some space, then run "
            "`vaultkit sync`."
        )
    return f"git said: {quotable(said)}. Correct what it names, then run `vaultkit sync`."


def disk_failure(error: OSError) -> str:
    """Describe a failure to use a file or to get vaultkit's lock, and give the next step."""
    if isinstance(error, TimeoutError) and error.errno is None:
        return "Another vaultkit is still busy here. Run `vaultkit sync` later."
    return f"{explain(error)} Then run `vaultkit sync`."


def is_full(folder: Path) -> bool:
    with suppress(OSError):
        usage = shutil.disk_usage(folder)
        # Some network and cloud drives report no size at all.
        return usage.total > 0 and usage.free < _NEARLY_FULL_BYTES
    return False
