# MOVED
# ruff: noqa
from vaultkit.services.saving.continuity import free_name
from vaultkit.services.saving.continuity import store
from vaultkit.services.saving.continuity import store_privately

__all__ = ["free_name", "store", "store_privately"]
