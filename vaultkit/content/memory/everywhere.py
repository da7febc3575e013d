"""Facts for every project. Each is a file in one folder of the vault, and in no agent's memory."""

import os

from vaultkit.content.memory.comparing import has_text
from vaultkit.content.memory.folder import MemoryFolder, read_folder
from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.core.base.text import decode, readable
from vaultkit.core.context import Context
from vaultkit.core.git.draft import is_text
from vaultkit.core.notes.conflicts import conflict_marker_line

_NOT_FACTS = ("readme.md", INDEX_NAME.lower())


def read_everywhere(context: Context) -> MemoryFolder:
    """Read the facts as the checkout has them. `skipped` says why any other is of no use."""
    path = context.root / context.settings.everywhere
    if not os.path.lexists(path):
        return MemoryFolder(path)
    # A pull can bring a symlink, which must not put the disk's other files before an agent.
    if path.resolve() != context.root.resolve() / context.settings.everywhere:
        return MemoryFolder(path, problem="is behind a symlink", is_readable=False)
    folder = read_folder(path)
    folder.skipped = {name: why for name, why in folder.skipped.items() if _is_fact(name)}
    folder.files = {name: data for name, data in sorted(folder.files.items()) if _is_fact(name)}
    for name, data in list(folder.files.items()):
        if not is_text(data):
            folder.skipped[name] = "it is encrypted, or is not text"
        elif conflict_marker_line(decode(data)):
            folder.skipped[name] = "it has git's conflict markers"
        if name in folder.skipped or not has_text(data):
            del folder.files[name]
    return folder


def texts_of(folder: MemoryFolder) -> dict[str, str]:
    return {name: readable(decode(data)) for name, data in folder.files.items()}


def _is_fact(name: str) -> bool:
    return name.lower().endswith(".md") and name.lower() not in _NOT_FACTS
