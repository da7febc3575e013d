# MOVED
# ruff: noqa
from vaultkit.content.handoffs.journal import agent_file, open_questions, read_agent_file

__all__ = ["agent_file", "open_questions", "read_agent_file"]
