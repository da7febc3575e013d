# MOVED
# ruff: noqa
from vaultkit.services.saving.vault_init import join_pushed_vault

__all__ = ["join_pushed_vault"]
