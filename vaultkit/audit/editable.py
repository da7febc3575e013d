"""Which instruction files `fix` may edit. `check` offers no fix in any other."""

import os
from pathlib import Path

from vaultkit.audit.standing import StandingNotes
from vaultkit.machine import codex_folder
from vaultkit.memory.claude.settings import config_folder


def is_editable(standing: StandingNotes, label: str) -> bool:
    """A cloned repository can import or link to any file, and must not choose what is edited."""
    if standing.fact_at(label):
        return True
    file = Path(os.path.realpath(standing.file_at(label)))
    homes = [config_folder(), codex_folder(), *standing.project_instructions]
    return any(file.is_relative_to(os.path.realpath(home)) for home in homes)
