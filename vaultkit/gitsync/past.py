"""What a project's repository holds now, and what its commits changed. Nothing here writes."""

import io
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from vaultkit.gitsync.runner import Git, GitError, Output

MAX_COMMITS = 10_000
MAX_BLOB_BYTES = 1_000_000  # a larger file was generated, and defines nothing that a note names
_SUBMODULE_MODE = "160000"
_DEFAULT_BRANCHES = ("main", "master", "trunk")
# A user's settings must not change what `git log` prints.
PLAIN_LOG = ("log", "--no-show-signature", "--no-follow", "--no-color", "--root", "--no-relative")


class FileChange(NamedTuple):
    """One commit's change to one file. A blob is empty where the file did not exist."""

    path: str
    old_blob: str
    new_blob: str


class Commit(NamedTuple):
    id: str
    time: int
    subject: str
    parents: list[str]
    changes: list[FileChange]


class Branch(NamedTuple):
    name: str  # without the name of its remote
    commit: str
    time: int
    is_remote: bool
    is_checked_out: bool
    is_remote_default: bool


@dataclass(frozen=True)
class Past:
    """The history of the checkout whose top folder is `top`."""

    top: Path

    @property
    def git(self) -> Git:
        # A partial clone would otherwise download each old file that it is asked about.
        return Git(self.top, {"GIT_ALLOW_PROTOCOL": "none"})

    @cached_property
    def _state(self) -> list[str]:
        asked = ("--is-shallow-repository", "--verify", "--quiet", "HEAD")
        output = self.git.run("rev-parse", *asked, check=False)
        if not output.data:
            raise GitError(output.errors)
        return output.text.split("\n")

    @property
    def is_shallow(self) -> bool:
        return self._state[0] == "true"

    @property
    def head(self) -> str | None:
        """The commit that is checked out, or None before the first commit."""
        return self._state[1] if len(self._state) > 1 else None

    @cached_property
    def branches(self) -> list[Branch]:
        layout = "--format=%(refname) %(objectname) %(committerdate:unix) %(symref) %(HEAD)"
        listed = self.git.run("for-each-ref", layout, "refs/heads", "refs/remotes").text
        rows = [line.split(" ", 4) for line in listed.split("\n") if line]
        remote_defaults = {row[3] for row in rows}
        branches = []
        for ref, commit, time, points_at, mark in rows:
            if not points_at:
                is_remote = ref.startswith("refs/remotes/")
                name = ref.split("/", 3 if is_remote else 2)[-1]
                is_default = ref in remote_defaults
                branches.append(
                    Branch(name, commit, int(time or 0), is_remote, mark == "*", is_default)
                )
        return branches

    @cached_property
    def default_branch(self) -> Branch | None:
        """The newest copy, local or remote, of the branch that work is merged into."""
        names = [branch.name for branch in self.branches if branch.is_remote_default]
        for name in (*names, *_DEFAULT_BRANCHES):
            if copies := [branch for branch in self.branches if branch.name == name]:
                return max(copies, key=lambda branch: (branch.time, not branch.is_remote))
        return None

    @cached_property
    def tips(self) -> list[str]:
        """The commits that count as now: the one checked out, and the default branch's."""
        tips = [self.head] if self.head else []
        if self.default_branch and self.default_branch.commit not in tips:
            tips.append(self.default_branch.commit)
        return tips

    @cached_property
    def unmerged_branches(self) -> list[Branch]:
        merged_into = [f"--no-merged={tip}" for tip in self.tips]
        refs = ("refs/heads", "refs/remotes")
        listed = self.git.run("for-each-ref", "--format=%(objectname)", *merged_into, *refs)
        unmerged = set(listed.text.split())
        return [branch for branch in self.branches if branch.commit in unmerged]

    def start_reading_commits(self) -> None:
        """Let git work out `commits` while the caller does something else."""
        _ = self._log

    @cached_property
    def _log(self) -> "Future[Output]":
        options = ("-z", "--raw", "--no-abbrev", "--no-renames", "--date-order", f"-{MAX_COMMITS}")
        pool = ThreadPoolExecutor(1)
        log = pool.submit(
            self.git.run, *PLAIN_LOG, *options, "--format=%H %ct %P%n%s", *self.tips, "--"
        )
        pool.shutdown(wait=False)
        return log

    @cached_property
    def commits(self) -> list[Commit]:
        """The newest commits that lead to `tips`, newest first. A merge lists no changes."""
        commits: list[Commit] = []
        fields = iter(self._log.result().fields)
        for field in fields:
            if field.startswith((":", "\n:")):
                _, _, old, new, status = field.split(" ")
                old, new = ("" if status == "A" else old), ("" if status == "D" else new)
                commits[-1].changes.append(FileChange(next(fields), old, new))
            else:
                header, _, subject = field.partition("\n")
                commit, time, *parents = header.split()
                commits.append(Commit(commit, int(time), subject, parents, []))
        return commits

    def files_at(self, commit: str) -> dict[str, str]:
        """Return each path in a commit, with its blob. A submodule's blob is empty."""
        files = {}
        for entry in self.git.run("ls-tree", "-r", "-z", "--full-tree", commit).fields:
            details, _, path = entry.partition("\t")
            mode, _, blob = details.split(" ")
            files[path] = "" if mode == _SUBMODULE_MODE else blob
        return files

    def files_named(self, names: Sequence[str]) -> list[str]:
        """Return the tracked files that have one of these names, in any folder."""
        patterns = [f":(glob)**/{name}" for name in names]
        return self.git.run("ls-files", "-z", "--", *patterns, check=False).fields

    @cached_property
    def uncommitted(self) -> list[str]:
        """The files that are new, edited or deleted in the working tree or the index."""
        # A repository of dotfiles would list everything in the home folder.
        untracked = "-uno" if self.top == Path.home().resolve() else "-uall"
        options = ("--porcelain", "-z", untracked, "--no-renames", "--ignore-submodules")
        # A command that the repository configures must not run because a note was checked.
        listed = self.git.run("-c", "core.fsmonitor=false", "status", *options)
        return [entry[3:] for entry in listed.fields]

    def ignored(self, paths: Sequence[str]) -> set[str]:
        """Return those of `paths` that git would ignore. They need not exist."""
        if not paths:
            return set()
        asked = os.fsencode("".join(f"./{path}\0" for path in paths))
        options = ("--no-index", "-z", "--stdin")
        output = self.git.run("check-ignore", *options, stdin=asked, check=False)
        return {path.removeprefix("./") for path in output.fields}

    def renames(self, commits: Sequence[str]) -> dict[str, dict[str, str]]:
        """Return, for each commit, the old and new path of each file that git shows it renamed."""
        asked = "".join(f"{commit}\n" for commit in commits).encode()
        # -l bounds the search for edited renames, which is quadratic in a commit's files.
        options = ("diff-tree", "--stdin", "-r", "-z", "-l1000", "--diff-filter=R", "--name-status")
        output = self.git.run(*options, "-M", stdin=asked, check=False)
        if output.code and len(commits) > 1:
            return {commit: self.renames([commit])[commit] for commit in commits}
        if output.code:  # this copy lacks a file's contents, which an unedited rename does not need
            output = self.git.run(*options, "-M100%", stdin=asked, check=False)
        found: dict[str, dict[str, str]] = {commit: {} for commit in commits}
        moves: dict[str, str] = {}
        fields = iter(output.fields)
        for field in fields:
            if field in found:
                moves = found[field]
            else:
                old = next(fields)
                moves[old] = next(fields)
        return found

    def contents(self, blobs: Sequence[str]) -> Iterator[bytes | None]:
        """Yield each blob's bytes in order: empty for a huge one, and None for an absent one."""
        if not blobs:
            return
        # Git's own default would hold up to 96 MB of old versions.
        limits = ("-c", "core.deltaBaseCacheLimit=32m", "-c", "core.packedGitLimit=64m")
        with self.git.started(*limits, "cat-file", "--batch", "--buffer") as process:
            assert process.stdin and process.stdout
            asked = "".join(f"{blob}\n" for blob in blobs).encode()
            threading.Thread(target=_send, args=(process.stdin, asked), daemon=True).start()
            replies = io.BufferedReader(io.FileIO(process.stdout.fileno(), closefd=False), 2**18)
            for _ in blobs:
                header = replies.readline().split()
                if not header:
                    raise GitError("git could not read old files, as happens in a partial clone")
                if header[-1] == b"missing":
                    yield None
                else:
                    yield _read_blob(replies, int(header[-1]))


def _send(pipe: IO[bytes], data: bytes) -> None:
    # The reader stops git as soon as it has found what it was looking for.
    with suppress(OSError, ValueError), pipe:
        pipe.write(data)


def _read_blob(pipe: IO[bytes], size: int) -> bytes:
    """Read one blob and the line end after it, without holding a huge one in memory."""
    if size <= MAX_BLOB_BYTES:
        return pipe.read(size + 1)[:-1]
    for start in range(0, size + 1, MAX_BLOB_BYTES):
        pipe.read(min(MAX_BLOB_BYTES, size + 1 - start))
    return b""
