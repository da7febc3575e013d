"""Puts the overview together, for all projects or for one."""

import datetime
from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol, TypeVar

from vaultkit.content.memory.waiting import consent_notices
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.results.overview import Overview
from vaultkit.core.base.text import some
from vaultkit.core.projects.addresses import name_key
from vaultkit.services.views.overview.estate import Estate
from vaultkit.services.views.overview.health import project_health

DEFAULT_DAYS = 7


class _OfAProject(Protocol):
    @property
    def project(self) -> str: ...


T = TypeVar("T", bound=_OfAProject)


def gather(estate: Estate, since: datetime.date | None = None) -> Overview:
    """Return the overview. The period is the last seven days, unless it starts at `since`."""
    since = since or datetime.date.today() - datetime.timedelta(DEFAULT_DAYS - 1)
    estate.warnings += consent_notices(estate.survey.standing.mirror)
    return Overview(
        since=since,
        threads=tuple(estate.threads),
        questions=tuple(estate.questions),
        proposals=tuple(estate.proposals),
        sessions=tuple(estate.sessions_since(since)),
        projects=tuple(project_health(estate)),
        warnings=tuple(dict.fromkeys(estate.warnings)),
    )


def gather_one(estate: Estate, since: datetime.date | None, name: str) -> Overview:
    """Return the overview of the project with this name or alias. An unknown name is refused."""
    projects = [group.project for group in estate.activity.projects]
    titles = {project.title for project in projects}
    others: list[_OfAProject] = [*estate.questions, *estate.proposals]
    titles |= {one.project for one in others} | set(estate.source_titles.values())
    wanted = {title for title in titles if title and name_key(title) == name_key(name)}
    wanted |= {project.title for project in projects if name_key(name) in project.names}
    if not wanted:
        known = some(sorted(filter(None, titles)), 10)
        raise VaultkitError(
            "no-project",
            f'No handoff, session or memory belongs to a project "{name}".',
            f"Name one of: {known}." if known else "Leave out --project.",
        )

    estate.audit_only(wanted)
    whole = gather(estate, since)

    def own(items: Iterable[T]) -> tuple[T, ...]:
        return tuple(item for item in items if item.project in wanted)

    return replace(
        whole,
        threads=own(whole.threads),
        questions=own(whole.questions),
        proposals=own(whole.proposals),
        sessions=own(whole.sessions),
        projects=own(whole.projects),
    )
