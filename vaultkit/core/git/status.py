"""Lists the vault's files by their state in git: uncommitted, in conflict, or not ignored."""

from pathlib import Path

from vaultkit.core.base.files import is_evicted
from vaultkit.core.git.repo import Repo, bad_repository
from vaultkit.core.git.runner import Git, GitError
from vaultkit.core.notes.conflicts import sync_copy

# What Finder and Explorer leave in a folder. Windows cannot even check out the first.
_SYSTEM_FILES = ("icon\r", ".ds_store", "thumbs.db", "desktop.ini")


def uncommitted_paths(repo: Repo) -> list[str]:
    """List the changed, deleted and new files as vault paths, without those that git ignores."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    try:
        fields = Git(repo.vault_root).run("status", *options, "--", ".").fields
    except GitError as error:
        raise bad_repository(repo.top, str(error)) from error
    return sorted({field[3:].removeprefix(repo.prefix) for field in fields})


def uncommitted_work(repo: Repo) -> list[str]:
    """List the uncommitted paths without evicted files, and without what the system made."""
    root = repo.vault_root
    paths = (path for path in uncommitted_paths(repo) if not is_evicted(root / path))
    return [path for path in paths if not has_system_name(path) or repo.holds(path)]


def has_system_name(path: str) -> bool:
    """Tell whether a file is named as those that Finder, Explorer and iCloud make."""
    name, copy = path.rpartition("/")[2].lower(), sync_copy(path)
    is_placeholder = copy is not None and copy.is_placeholder
    return name in _SYSTEM_FILES or name.startswith("._") or is_placeholder


def shared_paths(folder: Path) -> list[str]:
    """Return the paths below `folder` that git has or would add, less those that were deleted.

    They are in git's spelling, so two that differ only in letter case are listed on any disk.
    """
    kinds = ("--cached", "--others", "--deleted", "--exclude-standard")
    entries = Git(folder).run("ls-files", "-z", "-t", *kinds).fields
    # Each entry is a letter, a space and a path. A deleted file is listed again, under R.
    deleted = {entry[2:] for entry in entries if entry.startswith("R")}
    return sorted({entry[2:].removesuffix("/") for entry in entries} - deleted)


def unmerged_paths(repo: Repo) -> set[str]:
    """Return the vault paths that a merge, rebase or stash has left in conflict."""
    fields = Git(repo.vault_root).run("ls-files", "-z", "--unmerged").fields
    return {field.partition("\t")[2] for field in fields}
