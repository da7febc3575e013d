"""Session notes and git sync."""

from vaultkit.vault.base import VaultBase


class SessionMethods(VaultBase):
    pass
