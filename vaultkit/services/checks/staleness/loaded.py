# MOVED
# ruff: noqa
from vaultkit.services.checks.loaded import LoadedFile

__all__ = ["LoadedFile"]
