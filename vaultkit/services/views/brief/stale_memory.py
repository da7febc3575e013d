# MOVED
# ruff: noqa
from vaultkit.services.views.brief.memory import add_stale_memory

__all__ = ["add_stale_memory"]
