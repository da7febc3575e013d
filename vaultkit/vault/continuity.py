"""Handoffs, briefs, decisions and archives."""

from vaultkit.vault.base import VaultBase


class ContinuityMethods(VaultBase):
    pass
