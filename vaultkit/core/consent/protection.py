# MOVED
# ruff: noqa
from vaultkit.core.consent.destination import lost_protection, protection_of

__all__ = ["lost_protection", "protection_of"]
