# MOVED
# ruff: noqa
from vaultkit.core.git.errors import quotable
from vaultkit.core.git.errors import without_credentials

__all__ = ["quotable", "without_credentials"]
