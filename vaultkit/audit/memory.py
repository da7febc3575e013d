"""Kept until its last importer has moved."""

from vaultkit.audit.rules.memory_index import index_entry, loads_entry

__all__ = ["index_entry", "loads_entry"]
