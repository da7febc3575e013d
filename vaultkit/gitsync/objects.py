"""Reading commits: their files, and how two of them differ."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from vaultkit.files import read_if_present
from vaultkit.gitsync.repo import Repo
from vaultkit.gitsync.runner import Git

REGULAR, EXECUTABLE, SUBMODULE = "100644", "100755", "160000"
_EMPTY_TREES = {
    "sha1": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "sha256": "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}


class Entry(NamedTuple):
    mode: str
    id: str


class Difference(NamedTuple):
    old: Entry | None
    new: Entry | None


def algorithm(repo: Repo) -> str:
    return repo.config.get("extensions.objectformat", "sha1")


def tree_of(repo: Repo, commit: str | None) -> str:
    return commit or _EMPTY_TREES[algorithm(repo)]


def differences(git: Git, *command: str) -> dict[str, Difference]:
    """Run `diff-tree` or `diff-index`. Paths start at the repository's top."""
    name, *rest = command
    fields = git.run(name, "-r", "-z", "--raw", "--no-renames", *rest, "--").fields
    found = {}
    for summary, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old, new, _ = summary[1:].split()
        found[path] = Difference(
            Entry(old_mode, old) if int(old_mode) else None,
            Entry(new_mode, new) if int(new_mode) else None,
        )
    return found


def set_entries(repo: Repo, git: Git, entries: dict[str, Entry | None]) -> None:
    """Put entries into the index that `git` is set up with. None removes one."""
    absent = Entry("0", "0" * len(tree_of(repo, None)))
    # Removals come first, so that a file can become a folder.
    ordered = sorted(entries.items(), key=lambda item: item[1] is not None)
    lines = "".join("{} {}\t{}\0".format(*(entry or absent), path) for path, entry in ordered)
    git.run("update-index", "-z", "--index-info", stdin=os.fsencode(lines))


def read_blob(repo: Repo, path: str, entry: Entry | None) -> bytes | None:
    if entry is None or entry.mode == SUBMODULE:
        return None
    if _has_filters(repo):  # git-crypt and LFS store something other than the text
        return repo.git.run("cat-file", "--filters", f"--path={path}", entry.id).data
    return repo.git.run("cat-file", "blob", entry.id).data


def _has_filters(repo: Repo) -> bool:
    places = (repo.top / ".gitattributes", repo.top / repo.prefix / ".gitattributes")
    rules = b"".join(
        read_if_present(p) or b"" for p in (*places, repo.common_dir / "info/attributes")
    )
    return b"filter=" in rules or b"working-tree-encoding" in rules


def is_ancestor(repo: Repo, older: str, newer: str | None) -> bool:
    if newer is None or older == newer:
        return older == newer
    return repo.git.run("merge-base", "--is-ancestor", older, newer, check=False).code == 0


def ignored_paths(repo: Repo, paths: Iterable[str]) -> set[str]:
    """Which of these vault paths git ignores. Tracked files never are."""
    listed = os.fsencode("".join(f"./{path}\0" for path in paths))
    if not listed:
        return set()
    git = Git(repo.top / repo.prefix)
    found = git.run("check-ignore", "-z", "--stdin", stdin=listed, check=False).fields
    return {path.removeprefix("./") for path in found}


@dataclass
class CommitTree:
    """The vault's files in one commit; None stands for the time before the first."""

    repo: Repo
    commit: str | None

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """Keyed from the repository's top."""
        if self.commit is None:
            return {}
        lines = (f.partition("\t") for f in self.repo.git.run("ls-tree", "-rz", self.commit).fields)
        return {path: Entry(head[:6], head.rpartition(" ")[2]) for head, _, path in lines}

    @cached_property
    def _blobs(self) -> dict[Entry | None, bytes | None]:
        return {}

    def read(self, path: str) -> bytes | None:
        path = self.repo.prefix + path
        entry = self.entries.get(path)
        if entry not in self._blobs:
            self._blobs[entry] = read_blob(self.repo, path, entry)
        return self._blobs[entry]

    def listing(self, folder: str) -> dict[str, str]:
        skip = len(self.repo.prefix)
        start = self.repo.prefix + (f"{folder}/" if folder else "")
        return {p[skip:]: entry.id for p, entry in self.entries.items() if p.startswith(start)}

    def last_version(self, path: str) -> bytes | None:
        if self.commit is None:
            return None
        path = self.repo.prefix + path
        last = ("rev-list", "-1", self.commit, "--", f":(literal){path}")
        removal = self.repo.git.value(*last)
        found = removal and self.repo.git.value("rev-parse", "-q", "--verify", f"{removal}^:{path}")
        return read_blob(self.repo, path, Entry(REGULAR, found)) if found else None

    def ignored(self, paths: Iterable[str]) -> set[str]:
        return ignored_paths(self.repo, paths)
