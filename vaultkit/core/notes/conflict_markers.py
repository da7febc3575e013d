# MOVED
# ruff: noqa
from vaultkit.core.notes.conflicts import conflict_marker_line

__all__ = ["conflict_marker_line"]
