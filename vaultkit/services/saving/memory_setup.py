# MOVED
# ruff: noqa
from vaultkit.services.saving.vault_init import MemoryOptions
from vaultkit.services.saving.vault_init import MemorySetup

__all__ = ["MemoryOptions", "MemorySetup"]
