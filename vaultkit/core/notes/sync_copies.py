# MOVED
# ruff: noqa
from vaultkit.core.notes.conflicts import SyncCopy
from vaultkit.core.notes.conflicts import sync_copy

__all__ = ["SyncCopy", "sync_copy"]
