# MOVED
# ruff: noqa
from vaultkit.core.git.privacy import readable_by_remote

__all__ = ["readable_by_remote"]
