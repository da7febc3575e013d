"""Reads the commits that one side of an exchange has and the other lacks."""

from dataclasses import dataclass, field
from typing import NamedTuple

from vaultkit.gitsync.objects import SUBMODULE, SYMLINK
from vaultkit.gitsync.repo import Repo

# A merge counts only for the files in which it differs from all its parents.
_DIFF = ("diff-tree", "--stdin", "--always", "--root", "-r", "-c", "-z", "--raw", "--no-renames")


class Touched(NamedTuple):
    """One file that a commit changes. `path` starts at the repository's top."""

    path: str
    blob: str | None  # None for a removal or a submodule
    earlier: tuple[str, ...]  # the blobs that the commit's parents have there
    is_symlink: bool


@dataclass
class Commit:
    id: str
    files: list[Touched] = field(default_factory=list)


def commits_between(repo: Repo, known: str | None, tip: str) -> list[str]:
    """List the commits that lead to `tip` and not to `known`, oldest first."""
    wanted = f"{known}..{tip}" if known else tip
    return repo.git.run("rev-list", "--reverse", wanted, "--").text.split()


def read_commits(repo: Repo, ids: list[str]) -> list[Commit]:
    commits: list[Commit] = []
    listed = "".join(f"{id}\n" for id in ids).encode()
    fields = iter(repo.git.run(*_DIFF, stdin=listed).fields if ids else ())
    for summary in fields:
        if not summary.startswith(":"):
            commits.append(Commit(summary))
            continue
        *words, _ = summary.lstrip(":").split()
        modes, blobs = words[: len(words) // 2], words[len(words) // 2 :]
        sides = zip(modes, blobs, strict=True)
        *earlier, blob = (id if int(mode) and mode != SUBMODULE else None for mode, id in sides)
        file = Touched(next(fields), blob, tuple(filter(None, earlier)), modes[-1] == SYMLINK)
        commits[-1].files.append(file)
    return commits
