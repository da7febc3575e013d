# MOVED
# ruff: noqa
from vaultkit.content.handoffs.catalog import open_registry, project_notes

__all__ = ["open_registry", "project_notes"]
