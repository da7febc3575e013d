# MOVED
# ruff: noqa
from vaultkit.core.git.worktree import PrivateWorktree as Workshop

__all__ = ["Workshop"]
