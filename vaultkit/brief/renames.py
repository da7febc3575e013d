"""The places that a project had before its folder or its remote was renamed."""

from contextlib import suppress

from vaultkit.continuity.catalog import Summary
from vaultkit.continuity.threads import FiledHandoff
from vaultkit.errors import VaultkitError
from vaultkit.gitsync.project import ProjectRepo
from vaultkit.gitsync.runner import GitError
from vaultkit.memory.lookup import former_addresses
from vaultkit.memory.mirror import Mirror
from vaultkit.projects.addresses import folder_here
from vaultkit.projects.project import Project


def former_places(
    mirror: Mirror, project: Project, handoffs: list[FiledHandoff], checkout: ProjectRepo | None
) -> tuple[list[str], list[str]]:
    """Return the other folders and remotes under which this project's notes may be filed."""
    folders: list[str] = []
    remotes: list[str] = []
    # The audit reports it if the mirror's records cannot be read.
    with suppress(OSError, VaultkitError):
        if project.root:
            places = mirror.places if mirror.context.settings.sources else []
            folders, remotes = former_addresses(project.root, places)
    with suppress(GitError):
        for summary in (
            _left_behind(mirror.machine, project, handoffs, checkout) if checkout else ()
        ):
            folders += summary.subject.folders
            remotes += summary.subject.remotes
    return folders, remotes


def _left_behind(
    machine: str, project: Project, handoffs: list[FiledHandoff], checkout: ProjectRepo
) -> list[Summary]:
    """Return this machine's handoffs for a folder that is gone, at a commit of this checkout."""
    by_folders: dict[tuple[str, ...], Summary] = {}
    for handoff in handoffs:
        summary = handoff.summary
        if summary.machine == machine and summary.commit:
            key = tuple(summary.subject.folders)
            if key not in by_folders or by_folders[key].moment < summary.moment:
                by_folders[key] = summary
    homeless = [
        summary
        for places, summary in by_folders.items()
        if not project.is_at(summary.subject)
        and all(place.startswith("~/") and not folder_here(place) for place in places)
    ]
    ours = checkout.known_commits([summary.commit for summary in homeless])
    return [summary for summary in homeless if summary.commit in ours]
