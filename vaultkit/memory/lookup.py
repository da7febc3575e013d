"""What the rest of vaultkit asks about mirrored projects. Nothing here writes."""

from vaultkit.context import Context
from vaultkit.memory.mirror import Mirror
from vaultkit.memory.places import Place
from vaultkit.projects.identity import Sighting
from vaultkit.projects.project import Project


def mirrored_places(context: Context) -> list[Place]:
    """List each source with its folder in the vault, and its project's folder on this machine."""
    return Mirror.read(context).places if context.settings.sources else []


def with_mirrored_past(project: Project, places: list[Place]) -> Project:
    """Add the paths and remotes that a project's source has had, here or on another machine."""
    own = (place for place in places if place.checkout and place.is_at(project))
    return project.also_seen(seen for place in own for seen in every_sighting(place))


def every_sighting(place: Place) -> list[Sighting]:
    """Return each path of a source with each remote, and without one, as before it had any."""
    return [Sighting(path, remote) for path in place.paths for remote in ("", *place.remotes)]
