"""The continuity folder's notes that each describe a project."""

from vaultkit.content.handoffs.catalog import Catalog
from vaultkit.content.handoffs.drive import DriveError
from vaultkit.content.handoffs.layout import PROJECTS, open_continuity
from vaultkit.core.context import Context
from vaultkit.core.notes.names import stem_of
from vaultkit.core.projects.registry import ProjectNote, Registry

_FOLDER_NOTES = ("readme", "index", "overview", "project")


def open_registry(
    context: Context, warnings: list[str] | None = None
) -> tuple[Registry, Catalog | None]:
    """Return the registry and the continuity folder. If that is away, add why to `warnings`."""
    try:
        catalog = Catalog(open_continuity(context))
        return Registry(project_notes(catalog)), catalog
    except DriveError as error:
        if warnings is not None:
            warnings.append(str(error))
        return Registry(), None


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
