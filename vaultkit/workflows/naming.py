"""The note that a command-line argument means."""

import os

from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.graph.resolve import Resolver
from vaultkit.graph.walk import list_files


def find_note(context: Context, name: str | os.PathLike[str]) -> str:
    """By path, or by name as in a wikilink. A name that fits several notes is refused."""
    path = context.locate(name, note=True)
    if (context.root / path).is_file() and path.lower().endswith(".md"):
        return path
    target = os.fspath(name).removeprefix("[[").removesuffix("]]")
    archive = f"{context.settings.archive}/"
    notes = [p for p in list_files(context.root) if p.lower().endswith(".md")]
    notes = [p for p in notes if not p.startswith(archive)]
    found = Resolver(notes).resolve(target, "") if target else None
    if found is None:
        raise VaultkitError(
            "no-note", f"The vault has no note {name}.", "Give its path from the vault's top."
        )
    if other := Resolver(p for p in notes if p != found).resolve(target, ""):
        raise VaultkitError(
            "ambiguous-note", f"{name} could be {found} or {other}.", "Give its whole path."
        )
    return found


def is_archived(context: Context, name: str | os.PathLike[str]) -> bool:
    """Whether the name fits a note in the archive, which keeps each at its former path."""
    archive = f"{context.settings.archive}/"
    former = [p.removeprefix(archive) for p in list_files(context.root) if p.startswith(archive)]
    spellings = (os.fspath(name).removeprefix("[[").removesuffix("]]"), context.locate(name))
    return any(Resolver(former).resolve(target, "") for target in spellings if target)
