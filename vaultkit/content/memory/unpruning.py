# MOVED
# ruff: noqa
from vaultkit.content.memory.pruning import (
    Pruned,
    bring_back,
    brought_back_notes,
    pruned_notes,
    revive_fact,
    with_line_back,
)

__all__ = [
    "Pruned",
    "bring_back",
    "brought_back_notes",
    "pruned_notes",
    "revive_fact",
    "with_line_back",
]
