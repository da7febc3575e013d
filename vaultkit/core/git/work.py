"""How much of a repository's work is uncommitted or unpushed, as of its last fetch or push."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vaultkit.core.base.cache import Cache
from vaultkit.core.base.checkouts import is_checkout, stamp_of
from vaultkit.core.git import reader
from vaultkit.core.git.info import RepoInfo, ref_files
from vaultkit.core.git.project import ProjectRepo
from vaultkit.core.git.reader import Branch
from vaultkit.core.git.runner import Git, GitError
from vaultkit.core.git.status import has_system_name

SECONDS = 20.0
_PROOFS_KEPT = 500
_FIELDS_BEFORE_PATH = {"1": 7, "u": 9}  # in `git status`, of a changed and of a conflicting file


class BranchWork(NamedTuple):
    """One checkout, or one branch that has unpushed commits and is checked out nowhere."""

    checkout: Path  # for a branch that is not checked out, the main one
    branch: str  # empty on a detached HEAD
    commit: str  # empty before the first one
    unpushed: int
    uncommitted: int  # changed, deleted and new files
    is_checked_out: bool = True
    committed: int = 0  # the time of `commit`, if it is unpushed
    changed: tuple[str, ...] = ()  # the uncommitted paths


def read_work(info: RepoInfo) -> list[BranchWork]:
    """List the main checkout, each linked worktree, and then the other unpushed branches.

    While no branch moves, this costs one `git status` for each checkout. It may raise GitError.
    """
    checkouts = checkouts_of(info)
    if not checkouts:
        return []
    found = [_status(folder, checkouts) for folder in checkouts]
    detached = [one.commit for one in found if not one.branch]
    with Cache(info.root, "unpushed", _PROOFS_KEPT) as cache:
        stamp = (stamp_of(ref_files(info.root)), detached)
        tips = cache.get("tips", stamp, lambda: list(_unpushed_tips(info, detached, cache)))
    for branch, commit, count, time in tips:
        holders = [n for n, one in enumerate(found) if one[1:3] == (branch, commit)]
        for number in holders:
            found[number] = found[number]._replace(unpushed=count, committed=time)
        if not holders:
            found.append(BranchWork(info.root, branch, commit, count, 0, False, time))
    return found


def count_unpushed(git: Git, branches: list[Branch], name: str, commit: str) -> int:
    """Count the commits that the remote branches of this name lack, or without one, all of them.

    So a main branch that has merged a pushed side branch is unpushed until it is pushed itself.
    """
    namesakes = [one.commit for one in branches if one.is_remote and one.name == name]
    if commit in namesakes:
        return 0
    # Not `count_commits`, which takes a failure for none.
    counted = git.run("rev-list", "--count", commit, "--not", *namesakes or ["--remotes"], "--")
    return int(counted.text)


def checkouts_of(info: RepoInfo) -> list[Path]:
    """List the checkouts that exist. Git keeps each worktree's place in a file, `gitdir`."""
    links = sorted((info.common_dir / "worktrees").glob("*/gitdir"))
    linked = (link.parent / os.fsdecode(link.read_bytes()).removesuffix("\n") for link in links)
    folders = [info.root, *(Path(os.path.normpath(dot_git)).parent for dot_git in linked)]
    return list(filter(is_checkout, folders))


def _status(folder: Path, checkouts: list[Path]) -> BranchWork:
    # A home folder that is a repository tracks a few settings, and holds every other file too.
    untracked = "no" if folder == Path.home().resolve() else "all"
    options = ("--porcelain=v2", "--branch", "--no-ahead-behind", "-z", "--no-renames")
    git = reader.offline(folder)
    headers, changed = {}, []
    for entry in git.run("status", *options, f"-u{untracked}", seconds=SECONDS).fields:
        kind, _, rest = entry.partition(" ")
        if kind == "#":
            key, _, value = rest.partition(" ")
            headers[key] = value
        elif kind != "?":
            changed.append(rest.split(" ", _FIELDS_BEFORE_PATH[kind])[-1])
        elif not (has_system_name(rest) or folder / rest in checkouts):
            changed.append(rest)
    branch, commit = headers["branch.head"], headers["branch.oid"]
    return BranchWork(
        folder,
        branch="" if branch == "(detached)" else branch,
        commit="" if commit == "(initial)" else commit,
        unpushed=0,
        uncommitted=len(changed),
        changed=tuple(changed),
    )


def _unpushed_tips(
    info: RepoInfo, detached: list[str], proofs: Cache
) -> Iterator[tuple[str, str, int, int]]:
    """Yield the name, commit, count and time of each branch or detached HEAD that is unpushed."""
    repo = ProjectRepo(info.root, info.git_dir, info.common_dir, "")
    branches = reader.branches(repo.git)
    remote = [one for one in branches if one.is_remote]
    if info.is_bare and info.remotes and not remote:  # as `git clone --bare` leaves it
        raise GitError(
            "it keeps no copy of its remote's branches. Run "
            "`git remote set-branches --add origin '*'` in it, and fetch"
        )
    mains = [
        one.commit for one in remote if one.is_remote_default or one.name in reader.MAIN_BRANCHES
    ]
    for branch in branches:
        if branch.is_remote or not (
            count := count_unpushed(repo.git, remote, branch.name, branch.commit)
        ):
            continue
        is_own = all(one.name != branch.name for one in remote)
        if not (is_own and _was_squashed(repo, branch.commit, mains, proofs)):
            yield branch.name, branch.commit, count, branch.time
    for commit in dict.fromkeys(detached):
        # What a branch holds is counted there.
        if count := reader.count_commits(repo.git, commit, "--not", "--branches", "--remotes"):
            yield "", commit, count, 0


def _was_squashed(repo: ProjectRepo, tip: str, mains: list[str], proofs: Cache) -> bool:
    """Say whether a remote's main branch took this work in other commits, as a forge merges it."""
    if not proofs.find(tip, stamp="proved") and proofs.find(tip, stamp=mains) is None:
        is_proved = any(repo.has_changes_of(main, tip) for main in dict.fromkeys(mains))
        proofs.put(tip, is_proved, "proved" if is_proved else mains)
    return bool(proofs.find(tip, stamp="proved"))
