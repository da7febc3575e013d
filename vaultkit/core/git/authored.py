"""When a repository's commits were written, and which of them are the user's."""

from pathlib import Path
from typing import NamedTuple

from vaultkit.core.git import reader
from vaultkit.core.git.runner import Git

MOST_COMMITS = 5_000
_SECONDS = 10.0
# With every ref excluded, `--all` adds only each worktree's HEAD: no stash, note or private ref.
_BRANCHES = ("--exclude=refs/*", "--all", "--branches", "--remotes")


class Authored(NamedTuple):
    """One change. A commit and its rebased or cherry-picked copies are equal."""

    time: int
    address: str
    subject: str


class Authorship(NamedTuple):
    is_own: dict[Authored, bool]
    is_cut: bool  # there may be older commits


def identity(git: Git) -> set[str]:
    """Return the address and the name under which git commits there, in lower case."""
    query = ("config", "-z", "--get-regexp", r"^user\.(name|email)$")
    settings = git.run(*query, check=False, seconds=_SECONDS).fields
    return set(dict(entry.lower().partition("\n")[::2] for entry in settings).values()) - {""}


def read_authored(folder: Path, user: set[str], without: str = "") -> Authorship:
    """Read the newest commits on every branch, local or fetched, and in every worktree.

    A commit is the user's if its author's address or name is in `user`, or is the one that this
    repository sets. Merges are left out, as are commits that change only the folder `without`.
    """
    git = reader.offline(folder)
    command = ["rev-list", "--no-merges", "--no-commit-header", "--format=%at%x00%ae%x00%an%x00%s"]
    command += ["--encoding=UTF-8", f"--max-count={MOST_COMMITS}", *_BRANCHES]
    command += ["--full-history", "--", f":(top,literal,exclude){without}"] if without else ["--"]
    lines = git.run(*command, seconds=_SECONDS).text.lower().split("\n")
    rows = (line.split("\0", 3) for line in lines if line)
    authors = {
        Authored(int(at or 0), mail, subject): {mail, name} for at, mail, name, subject in rows
    }
    if any(map(user.isdisjoint, authors.values())):
        user = user | identity(git)
    is_own = {commit: bool(author & user) for commit, author in authors.items()}
    return Authorship(is_own, len(lines) == MOST_COMMITS)
