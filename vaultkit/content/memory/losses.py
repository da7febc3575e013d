# MOVED
# ruff: noqa
from vaultkit.content.memory.accidents import (
    LossAnswer,
    WAS_THAT_MEANT,
    damage_question,
    missing_question,
    questions_about,
)

__all__ = ["LossAnswer", "WAS_THAT_MEANT", "damage_question", "missing_question", "questions_about"]
