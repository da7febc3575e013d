# MOVED
# ruff: noqa
from vaultkit.core.base.statefile import edit_toml
from vaultkit.core.base.statefile import merge_toml
from vaultkit.core.base.statefile import parse_toml

__all__ = ["edit_toml", "merge_toml", "parse_toml"]
