# MOVED
# ruff: noqa
from vaultkit.content.handoffs.journal import lock_for_writing

__all__ = ["lock_for_writing"]
