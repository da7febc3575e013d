"""The project folders that this machine is known to have. The disk is never scanned for more."""

import json
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vaultkit.checkouts import checkout_top, fingerprint
from vaultkit.files import read_if_present, write_atomic
from vaultkit.machine import state_folder
from vaultkit.memory.claude.discovery import opened_projects
from vaultkit.memory.claude.settings import expand
from vaultkit.projects.project import Project

FORMAT = 1
_VISITS_KEPT = 500


class Visit(NamedTuple):
    """A checkout in which vaultkit has run, with the path and remote that it had then."""

    path: str
    remote: str
    fingerprint: str


def note_visit(folder: Path | None = None) -> None:
    """Remember the checkout that holds a folder, by default the working directory.

    It is only a hint, which the next visit gives again, so a failure to save it is passed over.
    """
    with suppress(OSError):
        folder = folder or Path.cwd()
        if checkout_top(folder) is None:
            return
        project, earlier = Project.at(folder), visits()
        visit = Visit(project.path, project.remote, fingerprint(expand(project.path)))
        if visit not in earlier:
            stored = {"format": FORMAT, "visits": [*earlier, visit][-_VISITS_KEPT:]}
            _path().parent.mkdir(parents=True, exist_ok=True)
            write_atomic(_path(), json.dumps(stored).encode())


def visits() -> list[Visit]:
    """List the checkouts in which vaultkit has run, oldest first."""
    try:
        stored = json.loads(read_if_present(_path()) or b"")
        return [Visit(*map(str, visit)) for visit in stored["visits"]]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def known_folders(placed: Container[str]) -> list[Path]:
    """List what the agents have opened, and where vaultkit has run or is running.

    `placed` holds Claude Code's names for the folders that need not be worked out again.
    """
    folders = [*opened_projects(placed), *(expand(visit.path) for visit in visits())]
    with suppress(OSError):  # the working directory may have been removed
        folders.append(Path.cwd())
    return list(dict.fromkeys(folders))


def _path() -> Path:
    return state_folder() / "checkouts.json"
