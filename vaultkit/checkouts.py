"""Which git checkout a folder belongs to, read from git's pointer files without running git."""

import os
from pathlib import Path

from vaultkit.files import read_note

_MAX_POINTER_BYTES = 10_000


def is_checkout(folder: Path) -> bool:
    """Return whether the folder is the top of a checkout, a linked worktree or a submodule."""
    return os.path.lexists(folder / ".git")


def checkout_top(folder: Path) -> Path | None:
    """Return the top of the checkout that holds the folder, or None outside git."""
    return next(filter(is_checkout, (folder, *folder.parents)), None)


def git_dir(folder: Path) -> Path | None:
    """Return the git folder of the checkout that holds the folder, or None outside git."""
    top = checkout_top(folder)
    if top is None:
        return None
    return _pointed_at(top / ".git", "gitdir:") or top / ".git"


def main_checkout(folder: Path) -> Path | None:
    """Return the top of the main checkout, also from a linked worktree, or None outside git.

    A submodule is its own checkout, and a bare repository stands for its worktrees.
    """
    own = git_dir(folder)
    common = _pointed_at(own / "commondir") if own else None
    if common is None:
        return checkout_top(folder)
    return common.parent if common.name == ".git" else common


def fingerprint(checkout: Path) -> str:
    """Identify one checkout through renames of its folder and its remote, or return "".

    git writes this file once, when it makes the repository. A copy or a new clone has another.
    """
    try:
        found = (checkout / ".git" / "description").stat()
    except OSError:
        return ""
    return f"{found.st_ino}-{found.st_mtime_ns}"


def _pointed_at(pointer: Path, prefix: str = "") -> Path | None:
    try:
        if not pointer.is_file():
            return None
        place = os.fsdecode(read_note(pointer, _MAX_POINTER_BYTES)).removeprefix(prefix).strip()
        return Path(os.path.realpath(pointer.parent / place))
    except (OSError, ValueError):
        return None
