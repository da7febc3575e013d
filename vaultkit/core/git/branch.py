# MOVED
# ruff: noqa
from vaultkit.core.git.repo import why_blocked as obstacle
from vaultkit.core.git.queue import queue_for
from vaultkit.core.git.repo import remember_branch

__all__ = ["obstacle", "queue_for", "remember_branch"]
