"""Which checkout a folder belongs to, read from git's own pointer files."""

import os
from pathlib import Path

from vaultkit.files import read_note


def main_checkout(folder: Path) -> Path | None:
    """The top of the main checkout, also from a linked worktree; None outside git.

    A submodule is its own checkout, and a bare repository stands for its worktrees.
    """
    top = next((f for f in (folder, *folder.parents) if os.path.lexists(f / ".git")), None)
    if top is None:
        return None
    git_dir = _pointed_at(top / ".git", "gitdir:")
    common = git_dir and _pointed_at(git_dir / "commondir")
    if common is None:
        return top
    return common.parent if common.name == ".git" else common


def _pointed_at(pointer: Path, prefix: str = "") -> Path | None:
    try:
        if not pointer.is_file():
            return None
        place = os.fsdecode(read_note(pointer, 10_000)).removeprefix(prefix).strip()
        return Path(os.path.realpath(pointer.parent / place))
    except (OSError, ValueError):
        return None
