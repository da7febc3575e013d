"""The decisions that the records hold."""

from vaultkit.continuity.catalog import Catalog, Summary
from vaultkit.continuity.layout import DECISIONS
from vaultkit.projects.project import Project


def decisions_for(catalog: Catalog, project: Project) -> tuple[list[Summary], list[Summary]]:
    """Return the decisions confirmed for this project, and those for no one project."""
    paths = sorted(catalog.drive.notes(DECISIONS), reverse=True)
    confirmed = [summary for summary in catalog.summaries(paths) if summary.is_confirmed]
    own = [summary for summary in confirmed if project.owns(summary.subject)]
    general = [one for one in confirmed if not one.subject.is_stated and one not in own]
    return own, general
