"""The changes that a person, and not vaultkit, has lately made to one of a vault's files."""

from collections.abc import Iterator
from pathlib import Path

from vaultkit.core.git import reader
from vaultkit.core.git.objects import REGULAR, CommitTree, TreeEntry, read_blob
from vaultkit.core.git.repo import Repo

_MOST_COMMITS = 100


def hand_edits(root: Path, path: str, now: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield the text before and after each, starting with what is uncommitted in `now`."""
    repo = Repo.find(root)
    head = repo and repo.commit_at("HEAD")
    yield (repo and CommitTree(repo, head or None).read(path)) or b"", now
    if not (repo and head):
        return
    file, options = repo.prefix + path, (f"-{_MOST_COMMITS}", "--no-merges", "--diff-filter=M")
    for commit in reader.log(repo.git, *options, "HEAD", paths=[file]):
        if commit.subject.startswith("vaultkit: commit") or "vaultkit: " not in commit.subject:
            for change in commit.changes:
                blobs = (change.old_blob, change.new_blob)
                old, new = (read_blob(repo, file, TreeEntry(REGULAR, x)) or b"" for x in blobs)
                yield old, new
