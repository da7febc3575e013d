# MOVED
# ruff: noqa
from vaultkit.services.search.tokens import STOP_WORDS, is_everyday

__all__ = ["STOP_WORDS", "is_everyday"]
