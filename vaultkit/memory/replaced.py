"""Keeps a replaced fact on this machine.

The vault's archive is pushed, and memory that is not mirrored must not be published.
"""

import datetime
from pathlib import Path

from vaultkit.files import file_error, write_new
from vaultkit.machine import folder_key, state_folder
from vaultkit.memory.entry_lines import removed_lines, with_line
from vaultkit.memory.fact import names_of
from vaultkit.memory.folder import MemoryFolder
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.layout import with_suffix
from vaultkit.notes.names import numbered


def keep_locally(memory: MemoryFolder, name: str, dry_run: bool) -> Path:
    """Copy a fact to the state folder, with its entry, and return the copy's path."""
    data = memory.files[name]
    for line in removed_lines(memory.files.get(INDEX_NAME, b""), names_of(name, data)):
        data = with_line(with_line(data, ""), f"Its line in {INDEX_NAME}: {line}")
    folder = state_folder() / "replaced" / folder_key(memory.path)
    places = (folder / x for x in numbered(with_suffix(name, f".{datetime.date.today()}")))
    try:
        place = next(x for x in places if not x.exists() or x.read_bytes() == data)
        if not (dry_run or place.exists()):
            place.parent.mkdir(parents=True, exist_ok=True)
            write_new(place, data)
    except OSError as error:
        what = f"{name} cannot be archived, so it was not replaced."
        raise file_error("cannot-write", what, error) from error
    return place
