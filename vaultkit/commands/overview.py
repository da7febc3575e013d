"""`overview`: what is open, waiting and stale across all projects. It writes only its cache."""

import datetime
from collections.abc import Callable
from pathlib import Path

from vaultkit.core.base.dates import parse_date
from vaultkit.core.base.results.overview import Overview
from vaultkit.core.context import Context
from vaultkit.services.checks.survey import VaultSurvey
from vaultkit.services.views.overview.gather import gather, gather_one
from vaultkit.services.views.overview.projects import KnownProjects
from vaultkit.services.views.overview.repositories import repositories_of


def overview(
    vault: Path,
    *,
    since: datetime.date | str | None = None,
    project: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Overview:
    """What is open, waiting and stale in all projects, and the sessions of the last week.

    `progress` is told the repositories read, and their total.
    """
    day = None if since is None else parse_date(since, "--since")
    estate = KnownProjects(VaultSurvey(Context.load(vault)))
    repositories = repositories_of(estate, progress)
    if project is None:
        return gather(estate, day, repositories)
    return gather_one(estate, day, repositories, project)
