"""What differs from the last commit in the vault, and when a path was last committed."""

import datetime

from vaultkit.gitsync.repo import Repo, bad_repository
from vaultkit.gitsync.runner import Git, GitError


def uncommitted_paths(repo: Repo) -> list[str]:
    """Changed, deleted and new files, as vault paths. Ignored files are left out."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    try:
        fields = Git(repo.top / repo.prefix).run("status", *options, "--", ".").fields
    except GitError as error:
        raise bad_repository(repo.top, str(error)) from error
    return sorted({field[3:].removeprefix(repo.prefix) for field in fields})


def unmerged_paths(repo: Repo) -> set[str]:
    """Vault paths that a merge, rebase or stash has left in conflict."""
    fields = Git(repo.top / repo.prefix).run("ls-files", "-z", "--unmerged").fields
    return {field.partition("\t")[2] for field in fields}


def last_commit_day(repo: Repo, path: str) -> datetime.date | None:
    where = f":(literal){repo.prefix}{path}"
    found = repo.git.value("log", "-1", "--no-show-signature", "--format=%at", "--", where)
    return datetime.date.fromtimestamp(int(found)) if found else None
