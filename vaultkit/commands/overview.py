"""`overview`: what is open, waiting and stale across all projects. It writes only its cache."""

import datetime

from vaultkit.audit.survey import Survey
from vaultkit.context import Context
from vaultkit.dates import parse_date
from vaultkit.overview.estate import Estate
from vaultkit.overview.gather import gather, gather_one
from vaultkit.results.overview import Overview


def overview(context: Context, since: datetime.date | str | None, project: str | None) -> Overview:
    day = None if since is None else parse_date(since, "--since")
    estate = Estate(Survey(context))
    return gather(estate, day) if project is None else gather_one(estate, day, project)
