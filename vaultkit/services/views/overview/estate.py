# MOVED
# ruff: noqa
from vaultkit.services.views.overview.projects import KnownProjects as Estate

__all__ = ["Estate"]
