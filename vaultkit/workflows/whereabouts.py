"""Where a continuity command is run: the repository, the project, and the folder if it answers."""

from dataclasses import dataclass
from pathlib import Path

from vaultkit.context import Context
from vaultkit.continuity.catalog import Catalog
from vaultkit.continuity.drive import DriveError
from vaultkit.continuity.layout import open_continuity
from vaultkit.continuity.projects import Identified, identify, project_at
from vaultkit.gitsync.project import ProjectRepo
from vaultkit.text import one_line


@dataclass(frozen=True)
class Whereabouts:
    identified: Identified
    catalog: Catalog | None
    trouble: DriveError | None  # why there is no catalog


def whereabouts(
    context: Context, folder: Path, repo: ProjectRepo | None, project: str | None
) -> Whereabouts:
    here, chosen = project_at(folder, repo), one_line(project or "")[:200] or None
    try:
        catalog = Catalog(open_continuity(context))
        return Whereabouts(identify(catalog, here, chosen), catalog, None)
    except DriveError as error:
        return Whereabouts(identify(None, here, chosen), None, error)
