# MOVED
# ruff: noqa
from vaultkit.services.saving.run import LazyMirrorJob

__all__ = ["LazyMirrorJob"]
