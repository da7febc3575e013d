# MOVED
# ruff: noqa
from vaultkit.services.search.fulltext import database_path, with_database

__all__ = ["database_path", "with_database"]
