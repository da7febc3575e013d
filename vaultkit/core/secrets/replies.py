# MOVED
# ruff: noqa
from vaultkit.core.secrets.masker import masked
from vaultkit.core.secrets.masker import masked_call

__all__ = ["masked", "masked_call"]
