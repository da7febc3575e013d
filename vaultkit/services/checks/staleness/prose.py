# MOVED
# ruff: noqa
from vaultkit.services.checks.prose import Prose

__all__ = ["Prose"]
