# MOVED
# ruff: noqa
from vaultkit.services.views.report.summary import timeline_of

__all__ = ["timeline_of"]
