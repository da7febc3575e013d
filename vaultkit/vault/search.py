"""Finding and reading notes."""

from vaultkit.vault.base import VaultBase


class SearchMethods(VaultBase):
    pass
