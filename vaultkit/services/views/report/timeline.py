"""Each project's sessions and handoffs, counted week by week."""

import datetime
from collections import Counter
from dataclasses import dataclass

from vaultkit.services.views.brief.activity import Activity

WEEKS = 12
MOST_PROJECTS = 25
NO_PROJECT = "no project"


@dataclass(frozen=True)
class ProjectWeeks:
    project: str
    last: datetime.date
    counts: list[int]  # this week first


@dataclass(frozen=True)
class Timeline:
    mondays: list[datetime.date]  # this week's first
    rows: list[ProjectWeeks]  # the most recently active first
    left_out: int  # projects that were quiet in these weeks, or that did not fit


def timeline_of(activity: Activity, today: datetime.date) -> Timeline:
    mondays = [_monday(today) - datetime.timedelta(weeks=back) for back in range(WEEKS)]
    days = [(NO_PROJECT, [session.day for session in activity.loose_sessions])]
    for group in activity.projects:
        notes = [*group.sessions, *(handoff.summary for handoff in group.handoffs)]
        days.append((group.project.title, [note.day for note in notes]))
    rows = []
    for project, own in days:
        if own := [day for day in own if day <= today]:
            by_week = Counter(map(_monday, own))
            rows.append(ProjectWeeks(project, max(own), [by_week[monday] for monday in mondays]))
    active = [row for row in rows if any(row.counts)]
    active.sort(key=lambda row: (row.last, row.counts), reverse=True)
    shown = active[:MOST_PROJECTS]
    return Timeline(mondays, shown, len(rows) - len(shown))


def _monday(day: datetime.date) -> datetime.date:
    return day - datetime.timedelta(day.weekday())
