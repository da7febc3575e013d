"""Proves that a new commit differs from its first parent as was planned, and in no other way."""

from collections.abc import Mapping

from vaultkit.core.git.objects import REGULAR, TreeEntry, changes_between, is_stored_as, tree_of
from vaultkit.core.git.repo import Repo


def departure_from_plan(
    repo: Repo,
    parent: str | None,
    commit: str,
    files: Mapping[str, bytes | None],
    entries: Mapping[str, TreeEntry | None],
) -> str | None:
    """Describe the first file that the commit gets wrong, or return None if there is none.

    `files` were given as bytes, which a filter or a formatting hook may have rewritten.
    `entries` were given as git stores them, and must be there exactly. None means no file.
    """
    parent_tree = tree_of(repo, parent)
    changes = changes_between(repo, parent, commit)
    for path, change in changes.items():
        if path not in files and path not in entries:
            verb = "change" if change.new else "remove"
            return f"would also {verb} {path}"

    def committed(path: str) -> TreeEntry | None:
        if path in changes:
            return changes[path].new
        found = repo.git.value("rev-parse", "-q", "--verify", f"{parent_tree}:{path}")
        return TreeEntry(REGULAR, found) if found else None

    for path, data in files.items():
        entry = committed(path)
        if data is None:
            is_right = entry is None
        elif path in changes:
            is_right = entry is not None
        else:
            is_right = is_stored_as(repo, path, data, entry)
        if not is_right:
            return f"would lack the change to {path}"
    for path in entries.keys() - files.keys():
        if path not in changes or changes[path].new != entries[path]:
            return f"would lack the change to {path}"
    return None
