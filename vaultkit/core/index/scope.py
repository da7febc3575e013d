# MOVED
# ruff: noqa
from vaultkit.core.index.obsidian import Exclusions as Scope

__all__ = ["Scope"]
