"""Kept until its last importer has moved."""

from vaultkit.files import map_with_timeout as answers
from vaultkit.staleness.loaded import read_texts

__all__ = ["answers", "read_texts"]
