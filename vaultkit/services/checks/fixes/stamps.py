# MOVED
# ruff: noqa
from vaultkit.services.checks.fixes.mends import with_properties

__all__ = ["with_properties"]
