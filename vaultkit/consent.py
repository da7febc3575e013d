"""Decides whether this machine has accepted a vault as a place for its private agent memory.

Any cloned repository can hold a `vaultkit.toml` that asks for memory. So acceptance rests only on
what a clone cannot contain: this machine's settings, the command line, and the git folder.
"""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from vaultkit.checkouts import git_dir
from vaultkit.errors import VaultkitError
from vaultkit.files import home_relative
from vaultkit.machine import Machine, accept_vault, vault_state_folder

# Release 0.1.0 kept no list of accepted vaults. Later ones leave this file where they write.
_MARK = "consent-is-recorded"


def is_accepted(root: Path, machine: Machine, *, is_named: bool = False) -> bool:
    """Return whether memory may be mirrored to this vault, and restored from it.

    `is_named` says that the user gave the vault's path, and did not just stand in its folder.
    """
    if _is_among(root, machine.default_vault, *machine.accepted_vaults):
        return True
    if is_named and machine.default_vault is None:
        return True
    return _was_mirrored_to_by_first_release(root, machine)


def why_left_out(root: Path, sources: tuple[str, ...]) -> str:
    """Say in one line why memory was left out of a vault, and how to accept the vault."""
    command = shlex.join(["vaultkit", "init", home_relative(root), "--memory", sources[0]])
    return (
        "Agent memory was left out, because this machine has not accepted the vault at "
        f"{home_relative(root)}. If it is your own, run `{command}`."
    )


def record_write(root: Path, machine: Machine, *, mirrors_memory: bool) -> None:
    """Note that this machine is about to write to a vault. Call it before anything is written.

    A vault that receives memory stays accepted when the default changes. In any other, the mark
    keeps this write from passing for one by the first release.
    """
    if mirrors_memory or _was_mirrored_to_by_first_release(root, machine):
        if not _is_among(root, *machine.accepted_vaults):
            with suppress(VaultkitError):  # read-only settings are no reason to lose a note
                accept_vault(root)
        return
    state = _write_state(root)
    with suppress(OSError):  # where this fails, the write cannot make its lock file either
        state.mkdir(parents=True, exist_ok=True)
        (state / _MARK).touch()


def _was_mirrored_to_by_first_release(root: Path, machine: Machine) -> bool:
    """Return whether that release wrote in this very checkout, and left this machine's record."""
    if not os.path.lexists(root / ".vaultkit" / "machines" / f"{machine.name}.json"):
        return False
    state = _write_state(root)
    return os.path.lexists(state / "lock") and not os.path.lexists(state / _MARK)


def _write_state(root: Path) -> Path:
    """Return the folder in which every write to this vault takes its lock."""
    folder = git_dir(root)
    return folder / "vaultkit" if folder else vault_state_folder(root)


def _is_among(root: Path, *vaults: Path | None) -> bool:
    for vault in filter(None, vaults):
        with suppress(OSError, ValueError):
            # A Mac opens one folder under any letter case, so the paths may differ.
            if vault == root or root.samefile(vault):
                return True
    return False
