"""Agent memory and its mirror."""

from vaultkit.vault.base import VaultBase


class MemoryMethods(VaultBase):
    pass
