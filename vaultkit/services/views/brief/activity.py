# MOVED
# ruff: noqa
from vaultkit.services.views.overview.projects import read_activity

__all__ = ["read_activity"]
