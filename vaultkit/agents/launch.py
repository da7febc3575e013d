"""How another program starts vaultkit, whatever its PATH and working folder."""

import os
import sys
from pathlib import Path

# Without -P, Python would import `vaultkit/` or `json.py` from the agent's project.
MODULE_ARGS = ("-P", "-m", "vaultkit")
INSTALL_MCP = "Install vaultkit with its `mcp` extra: `pip install '.[mcp]'` in a clone."
_GIT_FOLDERS = ("/usr/local/bin", "/opt/homebrew/bin", "/usr/bin", "/bin")


def command(*args: str, vault: Path | None = None) -> list[str]:
    # Not resolved: the symlink is what makes it the virtual environment's Python.
    python = Path(sys.executable).as_posix()
    return [python, *MODULE_ARGS, *args, *(("--vault", vault.as_posix()) if vault else ())]


def runs(words: list[str], *args: str) -> bool:
    """Whether a command line is just this vaultkit command, from any installation."""
    if tuple(words[1 : 1 + len(MODULE_ARGS)]) == MODULE_ARGS:
        rest = words[1 + len(MODULE_ARGS) :]
    elif words and Path(words[0]).stem in ("vaultkit", "second-brain"):
        rest = words[1:]
    else:
        return False
    options = rest[len(args) :]
    return tuple(rest[: len(args)]) == args and (not options or options[:-1] == ["--vault"])


def has_mcp() -> bool:
    from importlib.util import find_spec

    return find_spec("mcp") is not None


def widen_path() -> None:
    """An agent that was started from a desktop icon may pass on a PATH without git."""
    if os.name == "posix":
        folders = [*os.environ.get("PATH", "").split(os.pathsep), *_GIT_FOLDERS]
        os.environ["PATH"] = os.pathsep.join(dict.fromkeys(filter(None, folders)))
