# MOVED
# ruff: noqa
from vaultkit.content.memory.mirror import (
    Presence,
    diagnosis,
    locked_source,
    presence_of,
    unknown_source,
)

__all__ = ["Presence", "diagnosis", "locked_source", "presence_of", "unknown_source"]
