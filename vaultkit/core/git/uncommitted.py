# MOVED
# ruff: noqa
from vaultkit.core.git.history import last_commit_day
from vaultkit.core.git.status import shared_paths
from vaultkit.core.git.status import uncommitted_paths
from vaultkit.core.git.status import uncommitted_work

__all__ = ["last_commit_day", "shared_paths", "uncommitted_paths", "uncommitted_work"]
