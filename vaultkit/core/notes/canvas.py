# MOVED
# ruff: noqa
from vaultkit.core.notes.links import canvas_links

__all__ = ["canvas_links"]
