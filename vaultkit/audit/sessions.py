"""Kept until its last importer has moved."""

from vaultkit.audit.rules.sessions import link_arguments, link_command, unlinked_sessions

__all__ = ["link_arguments", "link_command", "unlinked_sessions"]
