# MOVED
# ruff: noqa
from vaultkit.core.projects.identity import add_answers, add_visit

__all__ = ["add_answers", "add_visit"]
