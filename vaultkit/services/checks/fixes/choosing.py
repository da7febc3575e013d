# MOVED
# ruff: noqa
from vaultkit.services.checks.fixes.planning import chosen_fact, chosen_note

__all__ = ["chosen_fact", "chosen_note"]
