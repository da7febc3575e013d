"""The folders in which `ask` has left a question on this machine.

A scheduled agent may never open its repository in any other way, so nothing else would lead there.
"""

from contextlib import suppress
from pathlib import Path

from vaultkit.core.base.errors import TooNew
from vaultkit.core.base.machine import folder_key, state_folder
from vaultkit.core.base.statefile import Damaged, JsonFormat

_FORMAT = JsonFormat(1, lambda stored: Path(stored["folder"]))


def note_question_in(folder: Path) -> None:
    """Remember a folder. The question itself is saved, so a failure here is passed over."""
    with suppress(OSError):
        _FORMAT.write(_store() / f"{folder_key(folder)}.json", {"folder": str(folder)})


def folders_with_questions() -> list[Path]:
    folders = []
    for file in sorted(_store().glob("*.json")):
        with suppress(OSError, Damaged, TooNew):
            if folder := _FORMAT.read(file):
                folders.append(folder)
    return folders


def _store() -> Path:
    return state_folder() / "asked"
