"""Prepares a process that an agent has started."""

import os

_GIT_FOLDERS = ("/usr/local/bin", "/opt/homebrew/bin", "/usr/bin", "/bin")


def widen_path() -> None:
    """Add git's usual folders to PATH, which lacks them if the agent was started from an icon."""
    if os.name == "posix":
        folders = [*os.environ.get("PATH", "").split(os.pathsep), *_GIT_FOLDERS]
        os.environ["PATH"] = os.pathsep.join(dict.fromkeys(filter(None, folders)))
