# MOVED
# ruff: noqa
from vaultkit.content.handoffs.layout import is_excluded_handoff, private_drive, stays_here

__all__ = ["is_excluded_handoff", "private_drive", "stays_here"]
