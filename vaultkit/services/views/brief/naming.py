# MOVED
# ruff: noqa
from vaultkit.services.views.brief.history import handoff_named

__all__ = ["handoff_named"]
