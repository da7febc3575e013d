# MOVED
# ruff: noqa
from vaultkit.services.views.brief.briefing import BriefMasker as Masker

__all__ = ["Masker"]
