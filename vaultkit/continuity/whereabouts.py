"""Where a continuity command is run: the project, and the continuity folder if it answers."""

from dataclasses import dataclass
from pathlib import Path

from vaultkit.checkouts import checkout_top
from vaultkit.context import Context
from vaultkit.continuity.catalog import Catalog
from vaultkit.continuity.drive import DriveError
from vaultkit.continuity.layout import PROJECTS, open_continuity
from vaultkit.notes.names import stem_of
from vaultkit.projects.described import Identified, ProjectNote, identify
from vaultkit.projects.project import Project
from vaultkit.text import one_line

_FOLDER_NOTES = ("readme", "index", "overview", "project")
_MAX_NAME = 200


@dataclass(frozen=True)
class Whereabouts:
    identified: Identified
    catalog: Catalog | None
    notes: list[ProjectNote]  # those of all projects
    trouble: DriveError | None = None  # why there is no catalog


def whereabouts(context: Context, folder: Path, project: str | None) -> Whereabouts:
    """Identify the project of a folder, or the one that was asked for by name."""
    here, chosen = project_at(folder), one_line(project or "")[:_MAX_NAME] or None
    try:
        catalog = Catalog(open_continuity(context))
        notes = project_notes(catalog)
    except DriveError as error:
        return Whereabouts(identify(here, chosen, []), None, [], error)
    return Whereabouts(identify(here, chosen, notes), catalog, notes)


def project_at(folder: Path) -> Project:
    """Return a folder's project. In a linked worktree, notes may give the worktree's own path."""
    top = checkout_top(folder)
    return Project.at(folder).also_at([str(top)] if top else [], [])


def project_notes(catalog: Catalog) -> list[ProjectNote]:
    summaries = catalog.summaries(catalog.drive.notes(PROJECTS, depth=2))
    return [
        ProjectNote(summary.path, title, summary.aliases, summary.subject)
        for summary in summaries
        if (title := _project_title(summary.path))
    ]


def _project_title(path: str) -> str:
    """Return the name of the project that a note describes. The folder's own README has none."""
    parts = path.split("/")
    if stem_of(path).lower() not in _FOLDER_NOTES:
        return stem_of(path)
    return parts[1] if len(parts) > 2 else ""
