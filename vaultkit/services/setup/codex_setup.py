# MOVED
# ruff: noqa
from vaultkit.services.setup.codex import PASSED_VARIABLES

__all__ = ["PASSED_VARIABLES"]
