"""Merges the remote's commits with ours, privately, so that no merge is ever left in progress."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from vaultkit.gitsync.draft import Draft
from vaultkit.gitsync.objects import (
    EXECUTABLE,
    REGULAR,
    CommitTree,
    Difference,
    Entry,
    differences,
    read_blob,
)
from vaultkit.gitsync.repo import Repo
from vaultkit.gitsync.rules import Clash, Rules, Settled
from vaultkit.gitsync.workshop import Workshop


class Conflict(Exception):
    """The person's own commits disagree. The text names the files."""


def combine(
    repo: Repo, workshop: Workshop, rules: Rules, ours: str, theirs: str
) -> tuple[str, Settled]:
    """A commit that holds both."""
    base = ours if ours == theirs else repo.git.value("merge-base", ours, theirs)
    if base is None:
        raise Conflict(
            "The vault and its remote have no commit in common, so nothing was pushed. Check "
            "`git remote -v`; if it is right, run `git pull --no-rebase "
            "--allow-unrelated-histories` in the vault once."
        )
    if base in (ours, theirs):
        return (theirs if base == ours else ours), Settled()
    return _Merge(repo, workshop, rules, base, ours, theirs).commit()


@dataclass
class _Merge:
    repo: Repo
    workshop: Workshop
    rules: Rules
    base: str
    ours: str
    theirs: str
    entries: dict[str, Entry | None] = field(default_factory=dict)
    files: dict[str, bytes | None] = field(default_factory=dict)

    def commit(self) -> tuple[str, Settled]:
        repo, prefix = self.repo, self.repo.prefix
        mine = differences(repo.git, "diff-tree", self.base, self.ours)
        other = differences(repo.git, "diff-tree", self.base, self.theirs)
        self.entries = {path: change.new for path, change in other.items() if path not in mine}
        both = [path for path in other if path in mine and mine[path].new != other[path].new]
        clashes = {path: self._clash(path, mine[path], other[path]) for path in both}
        added = {change.new: path for path, change in other.items() if change.old is None}
        for path in [path for path in both if mine[path].old and mine[path].old in added]:
            # It lost its name to another machine's note, and the edit must go where it went.
            place = added[mine[path].old]
            if other[path].new and place not in mine and _is_numbered(place, path):
                self.entries |= {path: other[path].new, place: mine[path].new}
                both.remove(path)
                del clashes[path]
        tree = CommitTree(repo, self.ours)
        tree.entries = {p: e for p, e in {**tree.entries, **self.entries}.items() if e}

        draft = Draft(repo.top / prefix, tree)
        settled = self.rules.settle([c for p, c in clashes.items() if p.startswith(prefix)], draft)
        self.files = {prefix + path: data for path, data in draft.files.items()}
        ruled = {prefix + path for path in settled.paths}
        conflicts = [
            path
            for path in both
            if path not in ruled and not self._as_git_would(path, clashes[path], tree)
        ]
        conflicts += _both_file_and_folder(tree, [*mine, *other])
        if conflicts:
            lists = sorted(c.path for c in clashes.values() if self.rules.is_shared(c.path))
            also = f" If git also stops at {', '.join(lists[:3])}, keep both sides' lines there."
            raise Conflict(
                f"Your own commits on two machines conflict in {', '.join(conflicts[:5])}, so "
                "nothing was pushed. Run `git pull --no-rebase` in the vault, settle that file "
                "and commit, then run `vaultkit sync`." + also * bool(set(lists) & settled.paths)
            )
        modes = {path: entry.mode for path in self.files if (entry := tree.entries.get(path))}
        parents, message = [self.ours, self.theirs], "vaultkit: merge the remote's changes"
        return self.workshop.commit(parents, message, self.files, modes, self.entries), settled

    def _clash(self, path: str, mine: Difference, other: Difference) -> Clash:
        entries = (mine.old, mine.new, other.new)
        if any(entry and entry.mode not in (REGULAR, EXECUTABLE) for entry in entries):
            return Clash("", None, None, None)  # symlinks and submodules have no lines to merge
        versions = (read_blob(self.repo, path, entry) for entry in entries)
        return Clash(path.removeprefix(self.repo.prefix), *versions)

    def _as_git_would(self, path: str, clash: Clash, tree: CommitTree) -> bool:
        """Merge the text, following a rename by the side that no longer has the file."""
        base, ours, theirs, place = clash.base, clash.ours, clash.theirs, path
        if base is not None and (ours is None or theirs is None):
            place = self._renamed_to(path, self.ours if ours is None else self.theirs)
            moved = read_blob(self.repo, place, tree.entries.get(place))
            ours, theirs = (moved, theirs) if ours is None else (ours, moved)
            self.files[path] = None
        if base is None or ours is None or theirs is None:
            return False
        scratch = self.workshop.scratch()
        for name, data in (("ours", ours), ("base", base), ("theirs", theirs)):
            (scratch / name).write_bytes(data)
        names = (str(scratch / name) for name in ("ours", "base", "theirs"))
        merged = self.repo.git.run("merge-file", "-p", *names, check=False)
        self.files[place] = merged.data
        return merged.code == 0

    def _renamed_to(self, path: str, side: str) -> str:
        options = ("-r", "-z", "-M", "--diff-filter=R", "--name-status")
        fields = self.repo.git.run("diff-tree", *options, self.base, side).fields
        return dict(zip(fields[1::3], fields[2::3], strict=True)).get(path, "")


def _is_numbered(place: str, path: str) -> bool:
    return re.sub(r"(-\d+)+(?=\.\w+$)", "", place) == re.sub(r"(-\d+)+(?=\.\w+$)", "", path)


def _both_file_and_folder(tree: CommitTree, paths: list[str]) -> list[str]:
    parents = {
        str(p) for path in paths if path in tree.entries for p in PurePosixPath(path).parents
    }
    return sorted(parents & tree.entries.keys())
