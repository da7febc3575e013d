"""Which vault a command means, with its settings and this machine's."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from vaultkit.config import CONFIG_NAME, Settings, load_settings
from vaultkit.consent import is_accepted, why_left_out
from vaultkit.errors import VaultkitError
from vaultkit.files import typed_path
from vaultkit.machine import Machine, folder_key, load_machine
from vaultkit.text import shortened

_DEFAULT_NAMES = {"second brain", "second-brain", "obsidian", "sot"}


@dataclass(frozen=True)
class Context:
    """A vault as this machine may use it.

    Where the machine has not accepted the vault, `settings.sources` is empty, so no code can
    mirror or restore memory there, and `memory_left_out` says why.
    """

    root: Path
    settings: Settings
    machine: Machine
    is_named: bool = False
    memory_left_out: str | None = None

    @classmethod
    def load(cls, root: Path, *, is_named: bool = False) -> "Context":
        """Read the settings. `is_named` says that the user gave this vault's path."""
        return cls(_existing(root), load_settings(root), load_machine(), is_named).within_consent()

    def within_consent(self) -> "Context":
        """Take the memory sources out, unless this machine has accepted the vault."""
        sources = self.settings.sources
        if not sources or is_accepted(self.root, self.machine, is_named=self.is_named):
            return self
        return replace(
            self,
            settings=replace(self.settings, sources=()),
            memory_left_out=why_left_out(self.root, sources),
        )

    def reloaded(self) -> "Context":
        """Read the settings again, since a pull may have changed them."""
        return Context.load(self.root, is_named=self.is_named)

    @property
    def key(self) -> str:
        """The name of this vault's files in the user's cache and state folders."""
        return folder_key(self.root)

    def locate(self, given: str | os.PathLike[str], *, note: bool = False) -> str:
        """Turn what the user typed into a vault path. It may start here, or at the vault's top."""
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


def enclosing_vault(here: Path) -> Path | None:
    return next((f.resolve() for f in (here, *here.parents) if (f / CONFIG_NAME).is_file()), None)


def names_a_folder(given: str | os.PathLike[str] | None) -> bool:
    """Return whether the user gave the vault's path, as an argument or in `VAULTKIT_VAULT`."""
    chosen = _chosen(given)
    return chosen is not None and not (isinstance(chosen, str) and chosen.lower() in _DEFAULT_NAMES)


def find_vault(given: str | os.PathLike[str] | None = None) -> Path:
    """Return the vault that was named, or else the enclosing one, or else the default."""
    chosen = _chosen(given)
    if chosen is None:
        return enclosing_vault(Path.cwd()) or _default_vault()
    if chosen == "":
        raise VaultkitError("no-vault", "The vault's path is empty.", "Give its folder.")
    return _existing(typed_path(chosen)) if names_a_folder(chosen) else _default_vault()


def unattended_vault(given: str | os.PathLike[str] | None = None) -> Path:
    """Return the vault for a hook or the MCP server.

    An agent may start in any cloned repository, so an enclosing vault that this machine has not
    accepted is passed over.
    """
    if _chosen(given) is not None:
        return find_vault(given)
    machine, vault = load_machine(), enclosing_vault(Path.cwd())
    while vault and not is_accepted(vault, machine):
        vault = enclosing_vault(vault.parent) if vault != vault.parent else None
    return vault or _default_vault()


def unattended_context(given: str | None = None) -> Context:
    """Load the vault that `unattended_vault` chooses."""
    return Context.load(unattended_vault(given), is_named=names_a_folder(given))


def optional_context() -> Context | None:
    """Return this machine's vault for a command that can do without one, or None if it has none."""
    try:
        root = unattended_vault()
    except VaultkitError as error:
        if error.code == "no-vault" and _chosen(None) is None:
            return None
        raise
    return Context.load(root, is_named=names_a_folder(None))


def _chosen(given: str | os.PathLike[str] | None) -> str | os.PathLike[str] | None:
    if given is not None:
        return given
    return os.environ.get("VAULTKIT_VAULT") or None


def _default_vault() -> Path:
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
