"""Kept until its last importer has moved."""

from vaultkit.audit.rules.superseded import replaced_notes

__all__ = ["replaced_notes"]
