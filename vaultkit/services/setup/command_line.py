"""The command lines by which another program starts vaultkit, whatever its PATH and folder."""

import sys
from pathlib import Path
from typing import NamedTuple

# Without -P, Python would import `vaultkit/` or `json.py` from the agent's project.
MODULE_ARGS = ("-P", "-m", "vaultkit")
# The module that shows each optional part to be installed.
_EXTRAS = {"mcp": "pydantic", "semantic": "onnxruntime", "analysis": "obsidiantools"}
# The file that each installer leaves in a tool's environment, and its command to install again.
_INSTALLERS = {
    "uv-receipt.toml": "uv tool install --reinstall --compile-bytecode",
    "pipx_metadata.json": "pipx install --force",
}


class Invocation(NamedTuple):
    """A vaultkit command line in its parts. `program` is the words that start vaultkit."""

    program: tuple[str, ...]
    args: tuple[str, ...]
    vault: str | None


def command(*args: str, vault: Path | None = None) -> list[str]:
    """Return the words that run a command with this installation of vaultkit."""
    # The path is not resolved: the symlink is what makes it the virtual environment's Python.
    words = [Path(sys.executable).as_posix(), *MODULE_ARGS, *args]
    if vault:
        words += ["--vault", vault.as_posix()]
    return words


def invocation(words: list[str]) -> Invocation | None:
    """Take apart a command line that starts any installation of vaultkit, or return None."""
    if tuple(words[1 : 1 + len(MODULE_ARGS)]) == MODULE_ARGS:
        length = 1 + len(MODULE_ARGS)
    elif words and Path(words[0]).stem in ("vaultkit", "second-brain"):
        length = 1
    else:
        return None
    program, args = tuple(words[:length]), tuple(words[length:])
    if args[-2:-1] == ("--vault",):
        return Invocation(program, args[:-2], args[-1])
    return Invocation(program, args, None)


def has_mcp() -> bool:
    """Say whether the `mcp` extra, which the server needs, is installed."""
    return _has_extra("mcp")


def how_to_add(extra: str) -> str:
    """Say how to add an extra with the installer that made this environment."""
    for marker, install in _INSTALLERS.items():
        if (Path(sys.prefix) / marker).exists():
            # These installers drop any extra that is not named again.
            extras = ",".join(name for name in _EXTRAS if name == extra or _has_extra(name))
            return f"In your clone of vaultkit, run `{install} '.[{extras}]'`."
    return f"In your clone of vaultkit, run `pip install '.[{extra}]'`."


def _has_extra(name: str) -> bool:
    from importlib.util import find_spec

    return find_spec(_EXTRAS[name]) is not None
