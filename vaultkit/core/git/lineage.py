"""How a project's branches and commits stand to each other. Each question is put to git once."""

from functools import cache, cached_property

from vaultkit.core.git import reader
from vaultkit.core.git.project import ProjectRepo
from vaultkit.core.git.project_history import ProjectHistory
from vaultkit.core.git.reader import Branch
from vaultkit.core.git.runner import GitError

_MAX_VERSIONS = 20


class Lineage:
    def __init__(self, past: ProjectHistory) -> None:
        self._past = past
        self.is_merged = cache(self._is_merged)
        self._is_known: dict[str, bool] = {}
        self.contains = cache(self._contains)
        self.versions = cache(self._versions)

    @cached_property
    def repo(self) -> ProjectRepo:
        if found := ProjectRepo.at(self._past.top):
            return found
        raise GitError(f"{self._past.top} is not a git repository")

    @cached_property
    def branch(self) -> str | None:
        """The branch that is checked out, or None on a detached HEAD."""
        return self.repo.branch()

    def copies(self, name: str) -> list[Branch]:
        """Return a branch as it is here and on each remote."""
        return [branch for branch in self._past.branches if branch.name == name]

    def newest(self, name: str) -> list[str]:
        """Return the commits of a branch's copies, without those that are behind another."""
        tips = sorted({branch.commit for branch in self.copies(name)})
        return [a for a in tips if not any(a != b and self.contains(b, a) for b in tips)]

    def time_of(self, commit: str) -> int:
        return reader.log(self._past.git, "-1", commit, changes=False, check=True)[0].time

    def base_of(self, commit: str) -> str | None:
        """Return where a commit left the shared default branch, or else its parent."""
        default = self._past.default_branch
        copies = self.copies(default.name) if default else []
        shared = max(copies, key=lambda branch: branch.is_remote, default=None)
        fork = self._past.git.value("merge-base", commit, shared.commit) if shared else None
        return fork if fork and fork != commit else self.repo.commit_at(f"{commit}^")

    def is_in_main(self, commit: str) -> bool:
        mains = self.repo.tips_of(*self.repo.main_names)
        return self.has_commit(commit) and any(self.contains(main, commit) for main in mains)

    def known(self, commits: set[str]) -> set[str]:
        """Return those of these commits that this clone has."""
        if unasked := sorted(commits - self._is_known.keys()):
            found = self.repo.known_commits(unasked)
            self._is_known |= {commit: commit in found for commit in unasked}
        return {commit for commit in commits if self._is_known[commit]}

    def has_commit(self, commit: str) -> bool:
        return commit in self.known({commit})

    def _contains(self, newer: str, older: str) -> bool:
        return self.repo.is_ancestor(older, newer)

    def _is_merged(self, name: str, tip: str = "") -> bool:
        """Say whether a branch is merged, by its ref or else by the record of a merge.

        `tip` is a commit that the branch once had and the main branch lacked.
        """
        copies = self.copies(name)
        # While a branch has a ref, that counts: its earlier tip may have been rebased away.
        known = tip if not copies and self.has_commit(tip) else ""
        if self.repo.was_merged(name, known, 1 if known else None, 0):
            return True
        if not copies or not all(self.is_in_main(branch.commit) for branch in copies):
            return False
        # The main branch also holds a branch that was made and never committed to.
        log = reader.reflog(self._past.git, f"refs/heads/{name}", "-1")
        return len(copies) > 1 or not any(one.message.startswith("branch: Created") for one in log)

    def _versions(self, path: str, tip: str, limit: str) -> list[str]:
        """Return the commits that show how a path was before each of its latest changes."""
        options = (f"-{_MAX_VERSIONS}", tip, limit)
        changes = reader.log(self._past.git, *options, paths=[path], changes=False)
        return list(dict.fromkeys(parent for commit in changes for parent in commit.parents))
