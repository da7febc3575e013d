"""Which vault a command means, with its settings and this machine's."""

import os
import zlib
from dataclasses import dataclass
from pathlib import Path

from vaultkit.config import CONFIG_NAME, Settings, load_settings
from vaultkit.errors import VaultkitError
from vaultkit.files import typed_path
from vaultkit.machine import Machine, load_machine
from vaultkit.text import shortened

_DEFAULT_NAMES = {"second brain", "second-brain", "obsidian", "sot"}


@dataclass(frozen=True)
class Context:
    root: Path
    settings: Settings
    machine: Machine

    @classmethod
    def load(cls, root: Path) -> "Context":
        return cls(_existing(root), load_settings(root), load_machine())

    @property
    def key(self) -> str:
        """Names this vault's files in the user's cache and state folders."""
        return folder_key(self.root)

    def locate(self, given: str | os.PathLike[str], *, note: bool = False) -> str:
        """A vault path for what the user typed: absolute, from here, or from the vault's top."""
        typed = typed_path(given)
        if any(len(os.fsencode(part)) > 250 for part in typed.parts):
            problem = f"{shortened(str(given), 60)} is too long for a file's name."
            raise VaultkitError("bad-file", problem, "Check the path.")
        spellings = [typed, Path(f"{typed}.md")] if note else [typed]
        bases = [self.root, self.root / self.settings.sessions] if note else [self.root]
        found = []
        for base in (Path.cwd(), *bases):
            for spelling in spellings:
                whole = Path(os.path.normpath(base / spelling))
                path = self.root if whole.resolve() == self.root else _real_parent(whole)
                if path.is_relative_to(self.root):
                    found.append(path)
        if not found:
            raise VaultkitError(
                "outside-vault",
                f"{given} is not inside the vault at {self.root}.",
                "Give a path inside the vault, or choose another vault with --vault.",
            )
        present = (path for path in found if (path.is_file() if note else os.path.lexists(path)))
        return next(present, found[0]).relative_to(self.root).as_posix()


def folder_key(folder: Path) -> str:
    name = os.fsencode(folder)
    return f"{zlib.crc32(name):08x}{zlib.crc32(name[::-1]):08x}"


def enclosing_vault(here: Path) -> Path | None:
    return next((f.resolve() for f in (here, *here.parents) if (f / CONFIG_NAME).is_file()), None)


def find_vault(given: str | os.PathLike[str] | None = None) -> Path:
    chosen = given if given is not None else os.environ.get("VAULTKIT_VAULT") or None
    if chosen is None:
        if found := enclosing_vault(Path.cwd()):
            return found
    elif chosen == "":
        raise VaultkitError("no-vault", "The vault's path is empty.", "Give its folder.")
    elif not (isinstance(chosen, str) and chosen.lower() in _DEFAULT_NAMES):
        return _existing(typed_path(chosen))
    default = load_machine().default_vault
    if default is None:
        raise VaultkitError(
            "no-vault",
            "No vault was given, and this machine has no default.",
            "Run `vaultkit init PATH` once, or pass --vault PATH.",
        )
    return _existing(default)


def _existing(path: Path) -> Path:
    if not path.is_dir():
        raise VaultkitError(
            "no-vault",
            f"There is no vault folder at {path}.",
            "Check the path. If the vault moved, run `vaultkit init NEW_PATH --default`.",
        )
    return path.resolve()


def _real_parent(path: Path) -> Path:
    return Path(os.path.realpath(path.parent)) / path.name
