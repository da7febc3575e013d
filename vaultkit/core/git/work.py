"""How much of a repository's work is uncommitted or unpushed, as of its last fetch or push."""

import os
import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from vaultkit.core.base.cache import Cache
from vaultkit.core.base.checkouts import is_checkout, stamp_of
from vaultkit.core.base.files import read_if_present
from vaultkit.core.git import reader, tracking
from vaultkit.core.git.info import RepoInfo, ref_files, settings_stamp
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
    problem: str = ""  # why `unpushed` is unknown, and is given as 0
    is_at_upstream: bool = False  # which is a remote's branch of the same name
    is_kept_local: bool = False  # it has commits that its owner set aside, so `unpushed` is 0


def read_work(info: RepoInfo) -> list[BranchWork]:
    """List the main checkout, each linked worktree, and then the other unpushed branches.

    One entry with no name stands for all those others that are kept local.
    While no branch moves, this costs one `git status` for each checkout. It may raise GitError.
    """
    checkouts = checkouts_of(info)
    if not checkouts:
        return []
    found = [_status(folder, checkouts) for folder in checkouts]
    if len(found) == 1 and found[0].is_at_upstream and _is_only_branch(info, found[0].branch):
        return found
    detached = [one.commit for one in found if not one.branch]
    with Cache(info.root, "unpushed", _PROOFS_KEPT) as kept:
        stamp = (stamp_of(ref_files(info.root)), settings_stamp(info.root), detached)
        tips = kept.get("tips", stamp, lambda: list(_unpushed_tips(info, detached, kept)))
    for branch, commit, count, time, problem in tips:
        holders = [n for n, one in enumerate(found) if one[1:3] == (branch, commit)]
        for number in holders:
            found[number] = found[number]._replace(
                unpushed=count or 0, committed=time, problem=problem, is_kept_local=count is None
            )
        if holders:
            continue
        if count is None:
            found.append(BranchWork(info.root, "", "", 0, 0, False, is_kept_local=True))
        else:
            found.append(BranchWork(info.root, branch, commit, count, 0, False, time, (), problem))
    return list(dict.fromkeys(found))


def count_unpushed(git: Git, branches: list[Branch], name: str, commit: str) -> int:
    """Count the commits that the remote branches of this name lack, or without one, all of them.

    So a main branch that has merged a pushed side branch is unpushed until it is pushed itself.
    """
    namesakes = [one.commit for one in branches if one.is_remote and one.name == name]
    if commit in namesakes:
        return 0
    return tracking.count_beyond(git, commit, *namesakes or ["--remotes"])


def is_misplaced(info: RepoInfo) -> bool:
    """Tell whether this is a worktree that its repository has at another path, as after `mv`."""
    tree = info.work_tree if info.git_dir != info.common_dir else None
    return tree is not None and not any(map(tree.samefile, checkouts_of(info)))


def _is_only_branch(info: RepoInfo, name: str) -> bool:
    """Tell this without running git. Where refs are not kept in files, the answer is no."""
    heads = info.common_dir / "refs/heads"
    packed = os.fsdecode(read_if_present(info.common_dir / "packed-refs") or b"")
    loose = (file.relative_to(heads).as_posix() for file in heads.rglob("*") if file.is_file())
    return {*loose, *re.findall(" refs/heads/(.*)", packed)} == {name}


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
    is_namesake = headers.get("branch.upstream", "").partition("/")[2] == branch
    return BranchWork(
        folder,
        branch="" if branch == "(detached)" else branch,
        commit="" if commit == "(initial)" else commit,
        unpushed=0,
        uncommitted=len(changed),
        changed=tuple(changed),
        is_at_upstream=is_namesake and headers.get("branch.ab") == "+0 -0",
    )


def _unpushed_tips(
    info: RepoInfo, detached: list[str], proofs: Cache
) -> Iterator[tuple[str, str, int | None, int, str]]:
    """Yield the name, commit, count, time and problem of each branch or HEAD that is unpushed.

    The count is None if it is kept local.
    """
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
    received = cache(lambda: set(tracking.received(repo)))
    for name, commit, time, is_remote, _ in branches:
        count = 0 if is_remote else count_unpushed(repo.git, remote, name, commit)
        if not count:
            continue
        if tracking.is_kept_local(repo, name):
            yield name, commit, None, 0, ""
            continue
        if any(one.name == name for one in remote):
            count = _without_dropped(repo, name, commit, count)
        elif _was_squashed(repo, commit, mains, proofs):
            continue
        elif received():
            count = tracking.count_beyond(repo.git, commit, "--remotes", *received())
        if count and not (problem := tracking.why_untracked(repo, name)):
            yield name, commit, count, time, ""
        elif count and not tracking.was_just_pulled(repo.git, name):
            yield name, commit, 0, 0, problem
    for commit in dict.fromkeys(detached):
        beyond = partial(tracking.count_beyond, repo.git, commit, "--branches", "--remotes")
        # What a branch holds is counted there.
        if beyond() and (count := beyond(*received())):
            yield "", commit, None if tracking.is_kept_local(repo, "") else count, 0, ""


def _without_dropped(repo: ProjectRepo, name: str, commit: str, count: int) -> int:
    """Leave out what the upstream has dropped, unless this clone had pushed some of that."""
    upstream = repo.upstream(name)
    if not (upstream and (former := tracking.former_tips(repo.git, ref := upstream.tracking_ref))):
        return count
    beyond = partial(tracking.count_beyond, repo.git, commit, ref)
    left = beyond(*former)
    is_foreign = left < count and beyond(*tracking.pushed_tips(repo.git, ref)) == beyond()
    return left if is_foreign else count


def _was_squashed(repo: ProjectRepo, tip: str, mains: list[str], proofs: Cache) -> bool:
    """Say whether a remote's main branch took this work in other commits, as a forge merges it."""
    if not proofs.find(tip, stamp="proved") and proofs.find(tip, stamp=mains) is None:
        is_proved = any(repo.has_changes_of(main, tip) for main in dict.fromkeys(mains))
        proofs.put(tip, is_proved, "proved" if is_proved else mains)
    return bool(proofs.find(tip, stamp="proved"))
