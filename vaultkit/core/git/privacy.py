"""How openly git stores each of the vault's files, and so where a file's text may be copied."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from vaultkit.core.base.text import CIPHERTEXT_START, decode
from vaultkit.core.git import reader
from vaultkit.core.git.draft import Draft, Origin, digest
from vaultkit.core.git.filters import filters_of, is_git_crypt, may_be_converted
from vaultkit.core.git.objects import CommitTree, last_text
from vaultkit.core.git.repo import Repo


def protecting_filters(repo: Repo, paths: Iterable[str]) -> dict[str, str]:
    """Return the filter of each vault path that has one which may encrypt or strip its text."""
    from_top = [repo.prefix + path for path in paths]
    if not may_be_converted(repo, from_top):
        return {}
    found = filters_of(repo.git, from_top).items()
    # Git LFS only moves a file to another store. Any other filter is taken to hide something.
    return {path.removeprefix(repo.prefix): name for path, name in found if name != "lfs"}


@dataclass
class Privacy:
    """Answers for the vault that a draft changes. In one without git, nothing is private."""

    draft: Draft

    @cached_property
    def committed(self) -> CommitTree | None:
        """The commit on which the draft rests, also where it is only a rehearsal on the disk."""
        if isinstance(self.draft.tree, CommitTree):
            return self.draft.tree
        repo = Repo.find(self.draft.root) if self.draft.root.exists() else None
        return CommitTree(repo, repo.commit_at("HEAD")) if repo else None

    def filters(self, *paths: str) -> dict[str, str]:
        return protecting_filters(self.committed.repo, paths) if self.committed else {}

    def is_ignored(self, path: str) -> bool:
        return bool(self.committed and self.committed.ignored([path]))

    def is_committed(self, path: str) -> bool:
        return self.committed is None or self.committed.entry(path) is not None

    def committed_text(self, path: str) -> bytes | None:
        """Read a file without its uncommitted edits."""
        on_disk = self.draft.disk.read(path)
        stored = self.committed.read(path) if self.committed else on_disk
        return on_disk if stored and on_disk and digest(stored) == digest(on_disk) else stored

    def last_committed(self, path: str) -> bytes | None:
        """Return what was last committed at a path, even if the file has been removed since."""
        tree = self.committed
        if tree is None or tree.commit is None:
            return None
        text = tree.read(path)
        return last_text(tree.repo, tree.commit, path) if text is None else text

    def would_be_decrypted(self, paths: list[str]) -> list[str]:
        """List the files that git holds encrypted, and that no filter covers any more."""
        tree = self.committed
        if tree is None or not any(
            is_git_crypt(key.removeprefix("filter.")) for key in tree.repo.config
        ):
            return []
        filters = self.filters(*paths)
        blobs = {
            path: entry.id for path in paths if path not in filters and (entry := tree.entry(path))
        }
        contents = reader.blobs(reader.offline(tree.repo.top), [*blobs.values()])
        stored = zip(blobs, contents, strict=True)
        return [path for path, data in stored if data and data.startswith(CIPHERTEXT_START)]

    def is_more_open(self, place: str, than: str) -> bool:
        """Say whether the file at `place` lacks the filter that the other one has."""
        filters = self.filters(place, than)
        return filters.get(than) not in (None, filters.get(place))

    def why_not(self, origin: Origin, place: str, data: bytes) -> str | None:
        """Say why a text may not be committed at `place`, or return None if it may."""
        note = origin.note
        if not note or self.committed is None:
            return None
        if note != place and not self.is_committed(note) and self.is_ignored(note):
            return f"git ignores {note}"
        if note != place and self.is_more_open(place, than=note):
            return f"{note} is stored through a git filter, and {place} is not"
        if origin.project:  # the agent has the text, whatever the vault's copy holds
            return None
        on_disk = _lines(self.draft.disk.read(note))
        if (on_disk - _lines(self.committed.read(note))) & _lines(data):
            return f"{note} has text that was never committed"
        return None


def _lines(data: bytes | None) -> set[str]:
    return {line.strip() for line in decode(data or b"").splitlines()} - {""}
