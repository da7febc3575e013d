"""Where handoffs are kept: the continuity folder, and this machine's folder for private ones."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from vaultkit.content.handoffs.drive import READ_SECONDS, WRITE_SECONDS, Drive, DriveError
from vaultkit.core.base.config import EXTERNAL, Settings
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import inside
from vaultkit.core.base.machine import state_folder
from vaultkit.core.base.text import some
from vaultkit.core.consent.choices import init_command
from vaultkit.core.context import Context
from vaultkit.core.projects.addresses import name_key

if TYPE_CHECKING:
    from vaultkit.core.projects.project import Project

START_HERE = "00_START_HERE/00_START_HERE.md"
AGENTS = "AGENTS.md"
PROTOCOL = "06_agents/Agent_Update_Protocol.md"
STANDING_NOTES = (START_HERE, AGENTS, PROTOCOL)
PROJECTS = "03_projects"
DECISIONS = "04_decisions"
HANDOFFS = "05_handoffs"
# The notes that end a thread. A name that starts with `_` is never taken for a handoff.
CLOSED = f"{HANDOFFS}/_closed"
PROPOSALS = "06_agents/proposals"


def is_external(context: Context) -> bool:
    return context.settings.continuity == EXTERNAL or bool(os.environ.get("VAULTKIT_CONTINUITY"))


def left_in_vault(context: Context) -> list[str]:
    """Warn of the handoffs and decisions that a move to an external folder left behind."""
    drive = Drive(context.root / Settings.continuity)
    if not is_external(context) or context.machine.continuity == drive.root:
        return []
    with suppress(DriveError):
        paths = [path for folder in (DECISIONS, HANDOFFS) for path in drive.notes(folder)]
        if left := [path for path in paths if not path.endswith("/README.md")]:
            return [
                f"Not read, since the continuity folder is external: {some(left)} in the "
                f"vault's {Settings.continuity}/. Move them to the external folder."
            ]
    return []


def continuity_folder(context: Context) -> Path | None:
    """Return the folder, or None if it is external and this machine has not named it."""
    if is_external(context):
        return context.machine.continuity
    return context.root / context.settings.continuity


def open_continuity(context: Context, seconds: float = READ_SECONDS) -> Drive:
    """Open the folder, or raise DriveError if it cannot be reached.

    One inside the vault that does not exist yet reads as empty.
    """
    folder = continuity_folder(context)
    if folder is None:
        raise DriveError(
            "drive-absent",
            "This vault keeps its handoffs in an external continuity folder, "
            "and this machine has not named it.",
            "Run `vaultkit init --continuity DIR` here.",
        )
    drive = Drive(folder, seconds)
    if is_external(context):
        drive.require()
        return drive
    if context.consent.protected.get("continuity") == EXTERNAL:
        raise DriveError(
            "not-accepted",
            "This machine kept the vault's handoffs in an external folder, and its settings now "
            "put them in the vault.",
            f"If its owner wants that, run `{init_command(context.root, '--accept-remote')}`. "
            "To go back, run `vaultkit init --continuity DIR`.",
        )
    try:
        inside(context.root, context.settings.continuity)
    except VaultkitError as error:
        fix = "To use a folder outside the vault, run `vaultkit init --continuity DIR`."
        raise DriveError("drive-failed", error.message, fix) from error
    return drive


def reported(context: Context, path: Path | str) -> str:
    """Return a path as results give it: relative in the vault, and absolute anywhere else."""
    whole = Path(path)
    is_inside = whole.is_relative_to(context.root)
    return whole.relative_to(context.root).as_posix() if is_inside else str(whole)


def skeleton() -> dict[str, str]:
    """Return the files of a new folder. Every brief quotes the first three, so they are short."""
    return {
        START_HERE: (
            "# Start here\n\n"
            "Git, then the live service, then the terminal outrank any note in this folder.\n"
        ),
        AGENTS: (
            "# Agents\n\n"
            "Write no secret values and no copies of live state. "
            "A decision counts only once a human has confirmed it.\n"
        ),
        PROTOCOL: (
            "# Agent update protocol\n\n"
            "Start with `vaultkit brief`. Before you stop, run `vaultkit handoff`. "
            "Propose decisions with `vaultkit decide`.\n"
        ),
        f"{PROJECTS}/README.md": (
            "# Projects\n\n"
            "One note a project, named like its repository, or with that name under `aliases`.\n"
        ),
        f"{DECISIONS}/README.md": "# Decisions\n\nWritten by `vaultkit confirm`, or by a human.\n",
        f"{HANDOFFS}/README.md": "# Handoffs\n\nWritten by `vaultkit handoff`, or by hand.\n",
    }


def create_missing(folder: Path, dry_run: bool) -> list[str]:
    """Add what an external folder lacks, and return those paths.

    A folder that exists gets no README: that file is only there to make its folder.
    """
    parent = Drive(folder.parent, WRITE_SECONDS)
    try:
        parent.require()
    except DriveError as error:
        if error.code != "drive-absent":
            raise
        raise VaultkitError(
            error.code,
            f"{folder} cannot be the continuity folder: {folder.parent} is not there.",
            "Mount the drive or correct the path. vaultkit never creates a missing mount.",
        ) from error
    drive, files = Drive(folder, WRITE_SECONDS), skeleton()
    needed = {path: drive.spelled(path.removesuffix("/README.md")) for path in files}
    present = drive.stats(needed.values())
    missing = [path for path in files if needed[path] not in present]
    if not dry_run:
        drive.attempt("create", "", lambda: folder.mkdir(exist_ok=True))
        for path in missing:
            drive.write_new(path, files[path].encode())
    return missing


def private_drive(seconds: float = READ_SECONDS) -> Drive:
    """Open the folder for the handoffs of excluded projects, which only this machine reads.

    It has the layout of a continuity folder, and may not exist yet.
    """
    return Drive(state_folder() / "private", seconds)


def stays_here(context: Context, here: "Project", name: str = "") -> bool:
    """Say whether what is written in a project, or for the one of this name, is excluded."""
    # `--no-memory '~'` excludes only the home folder's memory, and not all work done from there.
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
    # These are slow to import, and a hook that only opens the folder needs neither.
    from vaultkit.content.handoffs.fields import parse_fields
    from vaultkit.core.projects.project import Project

    note = parse_fields(data)
    if not (note.get("repo") and note.value_of("agent") and "format" in note.properties):
        return False
    project = Project.recorded(note.value_of("checkout") or note.get("repo"), note.get("remote"))
    return stays_here(context, project, note.get("project"))
