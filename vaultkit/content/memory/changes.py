# MOVED
# ruff: noqa
from vaultkit.content.memory.ledger import (
    AutoSyncChange as Change,
    find_change,
    keep_change,
    tell_changes,
)

__all__ = ["Change", "find_change", "keep_change", "tell_changes"]
