# MOVED
# ruff: noqa
from vaultkit.content.handoffs.fields import DETACHED, branch_of, commit_of, is_nothing, subject_of

__all__ = ["DETACHED", "branch_of", "commit_of", "is_nothing", "subject_of"]
