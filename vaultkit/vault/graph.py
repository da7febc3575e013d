"""The link graph, the audit and the report."""

from vaultkit.vault.base import VaultBase


class GraphMethods(VaultBase):
    pass
