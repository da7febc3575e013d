# MOVED
# ruff: noqa
from vaultkit.services.search.searchable import (
    OutsideFile,
    private_handoffs,
    project_logs,
    project_memory,
)

__all__ = ["OutsideFile", "private_handoffs", "project_logs", "project_memory"]
