"""What an unfinished merge or a sync tool has left in the vault."""

from collections.abc import Iterator

from vaultkit.audit.finding import finding
from vaultkit.audit.survey import Survey
from vaultkit.files import read_note
from vaultkit.graph.walk import list_files
from vaultkit.notes.sync_copies import SyncCopy, sync_copy
from vaultkit.results.audit import Finding

# Machines' records and tombstones are hidden from Obsidian, but not from a sync tool.
_OWN_FOLDER = ".vaultkit"


def find(survey: Survey) -> list[Finding]:
    return [*_conflict_markers(survey), *_sync_copies(survey)]


def _conflict_markers(survey: Survey) -> Iterator[Finding]:
    for path in survey.audited:
        if line := survey.index.notes[path].conflict_line:
            message = "It holds git's conflict markers, with both versions of the text."
            fix = "Keep the right text, and delete the <<<<<<<, ======= and >>>>>>> lines."
            yield finding("conflict-markers", path, message, fix, line=line)


def _sync_copies(survey: Survey) -> Iterator[Finding]:
    root = survey.context.root

    def read(path: str) -> bytes | None:
        try:
            return read_note(root / path)
        except OSError:
            return None

    own: list[str] = []
    own += list_files(root / _OWN_FOLDER, on_hidden=own.append)
    paths = (*survey.index.files, *survey.index.hidden, *(f"{_OWN_FOLDER}/{path}" for path in own))
    for path in paths:
        copy = sync_copy(path, read)
        if copy and not survey.scope.is_quiet(path):
            yield finding("sync-copy", path, *message_and_fix(copy), target=copy.original)


def message_and_fix(copy: SyncCopy) -> tuple[str, str]:
    """Word a `sync-copy` finding."""
    if copy.is_placeholder:
        return (
            f"{copy.tool} has not downloaded {copy.original}, so it was not checked.",
            "In Finder, choose Keep Downloaded for the vault's folder.",
        )
    message = f"It looks like a conflict copy that {copy.tool} made of {copy.original}."
    if copy.original.startswith(f"{_OWN_FOLDER}/"):
        return message, "Delete the copy. vaultkit does not read it."
    return message, f"Move any text that you want into {copy.original}, then delete the copy."
