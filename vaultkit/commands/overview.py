"""`overview`: what is open, waiting and stale across all projects. It writes only its cache."""

import datetime
from pathlib import Path

from vaultkit.core.base.dates import parse_date
from vaultkit.core.base.results.overview import Overview
from vaultkit.core.context import Context
from vaultkit.services.checks.survey import VaultSurvey
from vaultkit.services.views.overview.gather import gather, gather_one
from vaultkit.services.views.overview.projects import KnownProjects


def overview(
    vault: Path, *, since: datetime.date | str | None = None, project: str | None = None
) -> Overview:
    """What is open, waiting and stale in all projects, and the sessions of the last week."""
    day = None if since is None else parse_date(since, "--since")
    estate = KnownProjects(VaultSurvey(Context.load(vault)))
    return gather(estate, day) if project is None else gather_one(estate, day, project)
