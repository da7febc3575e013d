# MOVED
# ruff: noqa
from vaultkit.core.git.project_history import MAX_BLOB_BYTES
from vaultkit.core.git.project_history import MAX_COMMITS
from vaultkit.core.git.project_history import ProjectHistory as Past
from vaultkit.core.git.project_history import PathIndex
from vaultkit.core.git.project_history import added_lines
from vaultkit.core.git.project_history import folders_of

__all__ = ["MAX_BLOB_BYTES", "MAX_COMMITS", "Past", "PathIndex", "added_lines", "folders_of"]
