"""Finds vaultkit's config and state folders, even without the variables that moved them.

A program that is started from an icon lacks the shell's `XDG_CONFIG_HOME` and `XDG_STATE_HOME`. So
set-up leaves a signpost for each moved folder: a file at a fixed place in the home folder, which
holds that folder's path. No vault has a say in it.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from vaultkit.core.base.files import home_relative, typed_path
from vaultkit.core.base.text import decode


class OwnFolder(NamedTuple):
    """One of the two folders. `linux_base` is what its variable stands for on Linux, if unset."""

    name: str
    variable: str
    linux_base: str
    by_platform: Callable[..., Path]

    @property
    def signpost(self) -> Path:
        return Path.home() / ".config" / "vaultkit" / f"{self.name}-folder"

    def find(self) -> Path:
        """Go by the variable, or else by the signpost, or else by the platform's default."""
        return self._chosen() or self._signposted() or self.by_platform("vaultkit", False)

    def is_lost_without_variable(self) -> bool:
        """Say whether a program that lacks the variable would use another folder."""
        chosen = self._chosen()
        return chosen is not None and not _is_same(chosen, self._signposted() or self._default())

    def signpost_text(self) -> str:
        """Return what the signpost should hold. The default folder needs none."""
        folder = self.find()
        return "" if _is_same(folder, self._default()) else f"{home_relative(folder)}\n"

    def _chosen(self) -> Path | None:
        """Return the folder that the variable names, on a platform that obeys it."""
        base, folder = os.environ.get(self.variable), self.by_platform("vaultkit", False)
        return folder if base and folder.is_absolute() and folder.parent == Path(base) else None

    def _signposted(self) -> Path | None:
        with suppress(OSError):
            folder = typed_path(decode(self.signpost.read_bytes()).strip())
            # A relative path would lead into whichever vault or project is the working folder.
            if folder.is_absolute() and folder.is_dir():
                return folder
        return None

    def _default(self) -> Path:
        base = "Library/Application Support" if sys.platform == "darwin" else self.linux_base
        return Path.home() / base / "vaultkit"


CONFIG = OwnFolder("config", "XDG_CONFIG_HOME", ".config", platformdirs.user_config_path)
STATE = OwnFolder("state", "XDG_STATE_HOME", ".local/state", platformdirs.user_state_path)


def lacking_signposts() -> list[OwnFolder]:
    """List the folders that a program started from an icon would not find."""
    return [folder for folder in (CONFIG, STATE) if folder.is_lost_without_variable()]


def _is_same(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)
