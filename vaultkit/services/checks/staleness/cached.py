# MOVED
# ruff: noqa
from vaultkit.services.checks.staleness.repo_check import RepoCheck as VerdictCache

__all__ = ["VerdictCache"]
