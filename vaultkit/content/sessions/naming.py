# MOVED
# ruff: noqa
from vaultkit.content.sessions.note import new_session_path
from vaultkit.content.sessions.note import sessions_of_day

__all__ = ["new_session_path", "sessions_of_day"]
