"""The folders in which `ask` has left a question on this machine.

A scheduled agent may never open its repository in any other way, so nothing else would lead there.
"""

import json
from contextlib import suppress
from pathlib import Path

from vaultkit.files import write_atomic
from vaultkit.machine import folder_key, state_folder

FORMAT = 1


def note_question_in(folder: Path) -> None:
    """Remember a folder. The question itself is saved, so a failure here is passed over."""
    stored = {"format": FORMAT, "folder": str(folder)}
    with suppress(OSError):
        _store().mkdir(parents=True, exist_ok=True)
        write_atomic(_store() / f"{folder_key(folder)}.json", json.dumps(stored).encode())


def folders_with_questions() -> list[Path]:
    folders = []
    for file in sorted(_store().glob("*.json")):
        with suppress(OSError, ValueError, KeyError, TypeError):
            folders.append(Path(json.loads(file.read_bytes())["folder"]))
    return folders


def _store() -> Path:
    return state_folder() / "asked"
