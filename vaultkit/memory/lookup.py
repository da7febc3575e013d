"""What the rest of vaultkit asks about mirrored projects. Nothing here writes."""

from pathlib import Path

from vaultkit.checkouts import fingerprint
from vaultkit.context import Context
from vaultkit.memory.claude.settings import expand
from vaultkit.memory.mirror import Mirror
from vaultkit.memory.places import Place
from vaultkit.memory.visited import visits
from vaultkit.projects.project import Project


def mirrored_places(context: Context) -> list[Place]:
    """List each source with its folder in the vault, and its project's folder on this machine."""
    return Mirror.read(context).places if context.settings.sources else []


def former_addresses(root: Path, places: list[Place]) -> tuple[list[str], list[str]]:
    """Return the paths and the remotes that a project has had, here or on another machine."""
    project = Project.at(root)
    mark = fingerprint(expand(project.path))
    earlier = [visit for visit in visits() if mark and visit.fingerprint == mark]
    paths, remotes = [visit.path for visit in earlier], [visit.remote for visit in earlier]
    for place in places:
        if place.checkout and place.is_at(project):
            paths += place.paths
            remotes += place.remotes
    # Another project may have one of those paths on this machine.
    free = (path for path in dict.fromkeys(paths) if not expand(path).exists())
    return list(free), [remote for remote in dict.fromkeys(remotes) if remote]
