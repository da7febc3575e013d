"""Questions about the repository that an agent works in. None writes or uses the network."""

import datetime
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from vaultkit.errors import VaultkitError
from vaultkit.gitsync.repo import Repo
from vaultkit.gitsync.runner import Git, GitError
from vaultkit.gitsync.uncommitted import uncommitted_paths

_DATE_SECONDS = 2.0
_COMMIT = re.compile(r"[0-9a-f]{7,64}")


class ProjectRepo(Repo):
    @classmethod
    def at(cls, folder: Path) -> "ProjectRepo | None":
        found = Repo.find(folder)
        return cls(found.top, found.git_dir, found.common_dir, found.prefix) if found else None

    @property
    def git(self) -> Git:
        # A partial clone would fetch any commit that it is asked about and does not have.
        return Git(self.top, {"GIT_ALLOW_PROTOCOL": "none"})

    @property
    def main_checkout(self) -> Path:
        """A linked worktree belongs to the project of the checkout that it was made from."""
        return self.common_dir.parent if self.common_dir.name == ".git" else self.top

    @property
    def urls(self) -> dict[str, str]:
        """Some hosts take a token in the query."""
        return {name: url.partition("?")[0] for name, url in self.remotes.items()}

    def url_of(self, branch: str | None) -> str:
        upstream = self.upstream(branch or "HEAD")
        return self.urls[upstream.remote] if upstream else ""

    def uncommitted(self) -> list[str]:
        """In the whole repository, whichever of its folders the agent works in."""
        return uncommitted_paths(Repo(self.top, self.git_dir, self.common_dir, ""))

    def changed(self, since: str | None) -> tuple[list[str], str]:
        """The changed paths, and in words what they were compared with."""
        uncommitted = self.uncommitted()
        base = self._fork_point() if since is None else self.commit_at(since)
        if since is not None and not (base and self.commit_at("HEAD")):
            raise VaultkitError(
                "bad-revision",
                f"--since {since!r} is not a commit in {self.top}.",
                "Give a commit, branch or tag from `git log`.",
            )
        if base:
            diff = self.git.run("diff", "--name-only", "-z", "--no-renames", base, "HEAD", "--")
            paths = sorted({*diff.fields, *uncommitted})
            if paths or since is not None:
                return paths, f"Since {base[:10]}, committed or not"
        if uncommitted or not self.commit_at("HEAD"):
            return uncommitted, "Uncommitted"
        last = self.git.run("diff-tree", "-r", "--root", "--no-commit-id", "--name-only", "-z", "@")
        return last.fields, "In the last commit"

    def last_commit_day(self, path: str) -> datetime.date | None:
        """None for a file with uncommitted changes, whose own modification time says more."""
        run = partial(self.git.run, "--literal-pathspecs", seconds=_DATE_SECONDS)
        with suppress(GitError):
            if not run("status", "--porcelain", "--untracked-files=all", "--", path).data:
                last = run("rev-list", "-1", "--timestamp", "HEAD", "--", path).text
                return datetime.date.fromtimestamp(int(last.split()[0])) if last else None
        return None

    def since(self, commit: str, day: datetime.date) -> "Since":
        """What happened after a commit that a note names, or after its day if it names none."""
        if not _COMMIT.fullmatch(commit):
            return self._since(f"--since={day} 23:59:59")
        known = self.commit_at(commit)
        if known is None:
            return Since(is_gone=True)
        if self.git.run("merge-base", "--is-ancestor", known, "HEAD", check=False).code == 0:
            return self._since(f"^{known}")
        holder = self.git.value(
            "for-each-ref", "--count=1", "--format=%(refname:short)", "--contains", known
        )
        return Since(is_gone=holder is None, only_on=holder)

    def _since(self, limit: str) -> "Since":
        count = int(self.git.value("rev-list", "--count", limit, "HEAD", "--") or 0)
        latest = count and self.git.value("rev-list", "-3", "--oneline", limit, "HEAD", "--")
        return Since(count, tuple(latest.split("\n")) if latest else ())

    def _fork_point(self) -> str | None:
        """Where this branch left the main one; on the main one, what was last pushed."""
        branch = self.branch()
        upstream = self.upstream(branch or "HEAD")
        mains = [f"refs/heads/{name}" for name in ("main", "master") if name != branch]
        if upstream:
            remote = f"refs/remotes/{upstream.remote}"
            mains = [f"{remote}/{name}" for name in ("HEAD", "main", "master")] + mains
            mains.append(upstream.tracking_ref)
        return next(filter(None, (self.git.value("merge-base", "HEAD", m) for m in mains)), None)


@dataclass(frozen=True)
class Since:
    count: int = 0
    latest: tuple[str, ...] = ()
    is_gone: bool = False
    only_on: str | None = None  # a ref that holds the commit, when HEAD does not
