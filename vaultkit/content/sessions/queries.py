# MOVED
# ruff: noqa
from vaultkit.content.sessions.sub_indexes import FolderQuery
from vaultkit.content.sessions.sub_indexes import folder_queries

__all__ = ["FolderQuery", "folder_queries"]
