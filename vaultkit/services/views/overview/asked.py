# MOVED
# ruff: noqa
from vaultkit.content.handoffs.journal import note_question_in

__all__ = ["note_question_in"]
