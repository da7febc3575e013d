# MOVED
# ruff: noqa
from vaultkit.services.setup.edits import signpost_edits

__all__ = ["signpost_edits"]
