# MOVED
# ruff: noqa
from vaultkit.core.base.machine import lacking_signposts

__all__ = ["lacking_signposts"]
