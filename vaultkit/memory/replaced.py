"""Keeps a replaced fact on this machine. The vault's archive is pushed, and memory that is not
mirrored must not be published."""

import datetime
from pathlib import Path

from vaultkit.context import folder_key
from vaultkit.errors import VaultkitError
from vaultkit.files import write_new
from vaultkit.machine import state_folder
from vaultkit.memory.entry_lines import removed_lines, with_line
from vaultkit.memory.fact import names_of
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.layout import with_suffix
from vaultkit.memory.source import Source
from vaultkit.notes.names import numbered


def keep_locally(source: Source, name: str, dry_run: bool) -> Path:
    """Returns the copy's path. Its entry may say more than the fact does, so that is kept too."""
    data = source.files[name]
    for line in removed_lines(source.files.get(INDEX_NAME, b""), names_of(name, data)):
        data = with_line(with_line(data, ""), f"Its line in {INDEX_NAME}: {line}")
    folder = state_folder() / "replaced" / folder_key(source.folder)
    places = (folder / x for x in numbered(with_suffix(name, f".{datetime.date.today()}")))
    try:
        place = next(x for x in places if not x.exists() or x.read_bytes() == data)
        if not (dry_run or place.exists()):
            place.parent.mkdir(parents=True, exist_ok=True)
            write_new(place, data)
    except OSError as error:
        raise VaultkitError(
            "cannot-write",
            f"{name} cannot be archived in {folder} ({error.strerror}), so it was not replaced.",
            "Check free space and permissions, then run the command again.",
        ) from error
    return place
