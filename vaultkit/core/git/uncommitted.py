"""What differs from the last commit in the vault, and when a path was last committed."""

import datetime
from contextlib import suppress
from pathlib import Path

from vaultkit.core.base.files import is_evicted
from vaultkit.core.git import reader
from vaultkit.core.git.repo import Repo, bad_repository
from vaultkit.core.git.runner import Git, GitError
from vaultkit.core.notes.sync_copies import sync_copy

_DATE_SECONDS = 2.0
# What Finder and Explorer leave in a folder. Windows cannot even check out the first.
_SYSTEM_FILES = ("icon\r", ".ds_store", "thumbs.db", "desktop.ini")


def uncommitted_paths(repo: Repo) -> list[str]:
    """List the changed, deleted and new files as vault paths, without those that git ignores."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    try:
        fields = Git(repo.top / repo.prefix).run("status", *options, "--", ".").fields
    except GitError as error:
        raise bad_repository(repo.top, str(error)) from error
    return sorted({field[3:].removeprefix(repo.prefix) for field in fields})


def uncommitted_work(repo: Repo) -> list[str]:
    """List the uncommitted paths without evicted files, and without what the system made."""
    root = repo.top / repo.prefix
    paths = (path for path in uncommitted_paths(repo) if not is_evicted(root / path))
    return [path for path in paths if not has_system_name(path) or repo.holds(path)]


def has_system_name(path: str) -> bool:
    """Tell whether a file is named as those that Finder, Explorer and iCloud make."""
    name, copy = path.rpartition("/")[2].lower(), sync_copy(path)
    is_placeholder = copy is not None and copy.is_placeholder
    return name in _SYSTEM_FILES or name.startswith("._") or is_placeholder


def shared_paths(folder: Path) -> list[str]:
    """Return the paths below `folder` that git has or would add, less those that were deleted.

    They are in git's spelling, so this shows two twins even on a disk that can hold only one.
    """
    kinds = ("--cached", "--others", "--deleted", "--exclude-standard")
    entries = Git(folder).run("ls-files", "-z", "-t", *kinds).fields
    # Each entry is a letter, a space and a path. A deleted file is listed again, under R.
    deleted = {entry[2:] for entry in entries if entry.startswith("R")}
    return sorted({entry[2:].removesuffix("/") for entry in entries} - deleted)


def unmerged_paths(repo: Repo) -> set[str]:
    """Return the vault paths that a merge, rebase or stash has left in conflict."""
    fields = Git(repo.top / repo.prefix).run("ls-files", "-z", "--unmerged").fields
    return {field.partition("\t")[2] for field in fields}


def last_commit_day(repo: Repo, path: str) -> datetime.date | None:
    """Return the day of the last commit to a vault path, or to an absolute one.

    Return None if there is no such commit, or if git cannot find it quickly.
    """
    file = str(repo.top / repo.prefix / path)
    with suppress(GitError):
        for commit in reader.log(repo.git, "-1", paths=[file], seconds=_DATE_SECONDS):
            return datetime.date.fromisoformat(commit.day)
    return None
