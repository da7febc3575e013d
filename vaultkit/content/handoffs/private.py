"""The handoffs of excluded projects, which stay on this machine. Only its own briefs read them."""

from vaultkit.content.handoffs.drive import READ_SECONDS, Drive
from vaultkit.core.base.machine import state_folder
from vaultkit.core.context import Context
from vaultkit.core.projects.addresses import name_key
from vaultkit.core.projects.project import Project


def private_drive(seconds: float = READ_SECONDS) -> Drive:
    """Open the folder, which is laid out as a continuity folder is. It may not exist yet."""
    return Drive(state_folder() / "private", seconds)


def stays_here(context: Context, here: Project, name: str = "") -> bool:
    """Say whether what is written in a project, or for the one of this name, is excluded."""
    # `--no-memory '~'` is about the home folder's memory, and not all that is done from there.
    if here.path != "~" and context.keeps_private(here):
        return True
    excluded = (place for place in context.consent.excluded if "/" in place)
    return (
        bool(name)
        and name_key(name) not in here.names
        and name_key(name) in map(name_key, excluded)
    )


def is_excluded_handoff(context: Context, data: bytes) -> bool:
    """Say whether vaultkit wrote this handoff for a project that has been excluded since."""
    from vaultkit.content.handoffs.fields import parse_note  # which loads YAML

    note = parse_note(data)
    if not (note.get("repo") and note.value_of("agent") and "format" in note.properties):
        return False
    project = Project.recorded(note.value_of("checkout") or note.get("repo"), note.get("remote"))
    return stays_here(context, project, note.get("project"))
