"""The notes and facts that the commands' arguments choose from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from vaultkit.core.base.arguments import PathLike
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import inside, read_note
from vaultkit.core.base.text import decode
from vaultkit.core.context import Context
from vaultkit.core.index.naming import NoteCandidate, bare_name, choose
from vaultkit.core.index.walk import is_note, list_files

if TYPE_CHECKING:
    from vaultkit.content.memory.mirror import Mirror
    from vaultkit.content.memory.places import Place
    from vaultkit.content.memory.survey import SourceSurvey


def find_note(context: Context, typed: PathLike) -> str:
    """Return the path of any of the vault's notes."""
    return choose_in_vault(context, typed, vault_notes(context)).label


def choose_in_vault(
    context: Context,
    typed: PathLike,
    *groups: Sequence[NoteCandidate],
    kind: str = "note",
    fix: str = "Give its path from the vault's top.",
) -> NoteCandidate:
    """Choose as `choose` does. A path that leads out of the vault is refused as such."""
    try:
        return choose(typed, *groups, root=context.root, kind=kind, fix=fix)
    except VaultkitError as error:
        if error.code == "no-note" and "\0" not in str(typed):
            context.locate(bare_name(typed))
        raise


def source_named(mirror: Mirror, typed: PathLike) -> Place | None:
    """Return the source whose folder in the mirror an argument gives, if it gives one."""
    try:
        return mirror.place_in(mirror.context.locate(typed))
    except VaultkitError:  # it may be the path of a fact in agent memory
        return None


def vault_notes(context: Context) -> list[NoteCandidate]:
    """List the vault's notes. An archived one is found only by its path."""
    root, settings = context.root, context.settings
    return [
        NoteCandidate(
            path,
            f"{root}/{path}",
            partial(fact_names, root, path) if settings.is_memory(path) else tuple,
            needs_path=path.startswith(f"{settings.archive}/"),
        )
        for path in list_files(root)
        if is_note(path)
    ]


def facts(survey: SourceSurvey, names: Iterable[str]) -> list[NoteCandidate]:
    """List the mirror's copy and the agent's own file of these facts, by the mirror's path."""
    folders = [survey.draft.root / survey.folder]
    if survey.memory.is_readable:
        folders.append(survey.memory.path)
    return [
        NoteCandidate(survey.path(name), str(folder / name), partial(fact_names, folder, name))
        for name in names
        for folder in folders
    ]


def fact_names(folder: Path, path: str) -> list[str]:
    """Return the `name:` of the fact in this file, if it has one and can be read."""
    from vaultkit.content.memory.fact import fact_fields  # slow to import

    try:
        file = inside(folder, path)
        fields = fact_fields(decode(read_note(file))) if file.is_file() else {}
    except (OSError, VaultkitError):
        return []
    return [fields["name"]] if fields.get("name") else []
