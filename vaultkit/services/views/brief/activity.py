"""The threads and sessions of all projects at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from vaultkit.content.handoffs.catalog import Catalog, Summary
from vaultkit.content.handoffs.drive import Drive
from vaultkit.content.handoffs.project_notes import open_registry
from vaultkit.content.handoffs.threads import FiledHandoff
from vaultkit.core.base.results.handoffs import Thread
from vaultkit.core.base.text import plural
from vaultkit.core.context import Context
from vaultkit.core.projects.project import Project
from vaultkit.services.views.brief.handoffs import (
    checkout_of,
    classify_threads,
    find_handoffs,
    handoffs_in_repository,
    has_own_handoffs,
    open_repository,
)
from vaultkit.services.views.brief.quoting import Masker
from vaultkit.services.views.brief.sessions import scan_sessions
from vaultkit.services.views.brief.threads import thread_of

_SESSION_SECONDS = 30.0


@dataclass
class ProjectActivity:
    """One project's open threads and its dated sessions, each newest first."""

    project: Project  # its `root` is its checkout, if that is on this machine
    handoffs: list[FiledHandoff] = field(default_factory=list)
    threads: list[Thread] = field(default_factory=list)
    sessions: list[Summary] = field(default_factory=list)


@dataclass
class Activity:
    projects: list[ProjectActivity]
    loose_sessions: list[Summary]  # those that name no project
    warnings: list[str]


def read_activity(context: Context, known: Sequence[Project] = ()) -> Activity:
    """Group every handoff and session by project. `known` are projects found by other means.

    Git is asked only in checkouts that have their own handoffs, or open threads on side branches.
    """
    warnings: list[str] = []
    registry, catalog = open_registry(context, warnings)
    filed = find_handoffs(context, catalog)
    warnings += filed.warnings
    sessions = scan_sessions(context, Catalog(Drive(context.root)), _SESSION_SECONDS).summaries
    subjects = [handoff.summary.subject for handoff in filed.handoffs]
    registry.add(known, [*subjects, *(one.subject for one in sessions if one.subject.is_stated)])
    by_project = {project: ProjectActivity(project) for project in registry.projects}
    vague = 0
    for handoff in filed.handoffs:
        if project := registry.of(handoff.summary.subject):
            by_project[project].handoffs.append(handoff)
        else:
            vague += 1
    if vague:
        warnings.append(f"{plural(vague, 'handoff')} matched no project. Add a `Repo:` line.")
    loose = []
    # A clone gives every file today's time, which would put an undated session in this week.
    for session in (one for one in sessions if one.is_dated):
        if session.subject.is_stated and (project := registry.of(session.subject)):
            by_project[project].sessions.append(session)
        else:
            loose.append(session)

    masker = Masker(context.root)
    for group in by_project.values():
        if (root := group.project.root) and has_own_handoffs(root):
            group.handoffs += handoffs_in_repository(root, open_repository(root, []), warnings)
        threads = classify_threads(group.project, group.handoffs, filed.ended_keys, None, warnings)
        aside = next((one for one in threads.open if not one.is_on("")), None)
        if checkout := checkout_of(aside, group.project.root):
            threads = classify_threads(
                group.project, group.handoffs, filed.ended_keys, checkout, warnings
            )
        group.threads = [thread_of(context, masker, group.project.title, t) for t in threads.open]
    masker.save()
    if catalog:
        warnings += catalog.drive.warnings()
        catalog.save()
    return Activity(list(by_project.values()), loose, warnings)
