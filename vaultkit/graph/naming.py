"""The note that a command-line argument means."""

import os

from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.graph.resolve import Resolver
from vaultkit.graph.walk import is_note, list_files


def find_note(context: Context, name: str | os.PathLike[str]) -> str:
    """Find a note by its path, or by its name as in a wikilink. An ambiguous name is refused."""
    path = context.locate(name, note=True)
    if (context.root / path).is_file() and is_note(path):
        return path
    target = os.fspath(name).removeprefix("[[").removesuffix("]]")
    archive = f"{context.settings.archive}/"
    notes = [
        file for file in list_files(context.root) if is_note(file) and not file.startswith(archive)
    ]
    found = Resolver(notes).resolve(target, "") if target else None
    if found is None:
        raise VaultkitError(
            "no-note", f"The vault has no note {name}.", "Give its path from the vault's top."
        )
    if other := Resolver(note for note in notes if note != found).resolve(target, ""):
        raise VaultkitError(
            "ambiguous-note", f"{name} could be {found} or {other}.", "Give its whole path."
        )
    return found


def is_archived(context: Context, name: str | os.PathLike[str]) -> bool:
    """Say whether the name fits a note in the archive, which keeps each at its former path."""
    archive = f"{context.settings.archive}/"
    former = [
        file.removeprefix(archive) for file in list_files(context.root) if file.startswith(archive)
    ]
    spellings = (os.fspath(name).removeprefix("[[").removesuffix("]]"), context.locate(name))
    return any(Resolver(former).resolve(target, "") for target in spellings if target)
