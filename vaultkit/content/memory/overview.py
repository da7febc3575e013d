# MOVED
# ruff: noqa
from vaultkit.content.memory.status import project_memories

__all__ = ["project_memories"]
