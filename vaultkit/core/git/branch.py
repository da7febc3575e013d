"""Which branch is the vault's, and whether the checkout may be written now."""

import os
import re
from pathlib import Path

from vaultkit.core.base.files import read_if_present, write_atomic
from vaultkit.core.base.machine import folder_key, vault_state_folder
from vaultkit.core.git.locks import Blocked
from vaultkit.core.git.queue import Queue
from vaultkit.core.git.repo import Repo


def state_of(repo: Repo) -> Path:
    """Return the folder where the checkout keeps its lock, its queues and its journal."""
    return repo.git_dir / "vaultkit"


def journal_of(repo: Repo) -> Path:
    """Return the file that exists while a commit is being brought into the checkout."""
    return state_of(repo) / "landing.json"


def remember_branch(repo: Repo, branch: str) -> None:
    state_of(repo).mkdir(exist_ok=True)
    write_atomic(state_of(repo) / "branch", os.fsencode(f"{branch}\n"))


def remembered_branch(repo: Repo) -> str | None:
    """Return the vault's branch as it was stored, or None if none is, or its file is damaged."""
    name = os.fsdecode(read_if_present(state_of(repo) / "branch") or b"").strip()
    return name if name and not re.search(r"[\0- ]", name) else None


def keep_branch(repo: Repo, branch: str) -> list[str]:
    """Store the vault's branch if it is not stored yet, and warn if that mends a damaged file."""
    file, known = state_of(repo) / "branch", remembered_branch(repo)
    was_damaged = known is None and file.exists()
    if known != branch:
        remember_branch(repo, branch)
    if not was_damaged:
        return []
    return [
        f"{file} was damaged, and now names {branch} as the vault's branch. If that is wrong, run "
        "`vaultkit init --branch NAME`."
    ]


def vault_branch(repo: Repo, current: str | None) -> str | None:
    """Choose the branch first used here, or else the remote's default, or the current one."""
    known = remembered_branch(repo)
    if known is None:
        default = repo.git.value("symbolic-ref", "-q", "refs/remotes/origin/HEAD")
        known = default and default.removeprefix("refs/remotes/origin/")
    still_exists = known and (known == current or repo.commit_at(f"refs/heads/{known}"))
    return known if still_exists else current


def join_remote_branch(repo: Repo, marker: str, dry_run: bool) -> str | None:
    """Check out the remote's branch in a clone that has no commit, and return its name.

    A clone is empty when the remote's HEAD names a branch that nobody pushed. Of several
    branches, it takes the only one that has the file `marker`.
    """
    refs = repo.git.run("for-each-ref", "--format=%(refname)", "refs/remotes").text.split()
    refs = [ref for ref in refs if not ref.endswith("/HEAD")]
    if len(refs) > 1:
        refs = [
            ref for ref in refs if repo.git.value("rev-parse", "-q", "--verify", f"{ref}:{marker}")
        ]
    if len(refs) != 1:
        return None
    if not dry_run:
        # It refuses, and changes nothing, if a file of the user's is in the way.
        if repo.git.run("checkout", "-q", "--track", refs[0], "--", check=False).code:
            return None
        remember_branch(repo, repo.branch() or "")
    return refs[0].removeprefix("refs/remotes/")


def writable_branch(repo: Repo) -> str:
    """Return the vault's branch, or raise Blocked if the checkout is in use for other work."""
    if operation := repo.operation():
        raise Blocked(
            f"A {operation} is in progress in the vault. Finish or abort it, then run "
            "`vaultkit sync`."
        )
    current = repo.branch()
    wanted = vault_branch(repo, current)
    if current is None:
        raise Blocked(
            f"The vault's HEAD is detached. Run `git switch {wanted or 'BRANCH'}` there, then "
            "`vaultkit sync`."
        )
    if current != wanted:
        raise Blocked(
            f"The checkout is on the branch {current}, and the vault's is {wanted}. Switch back "
            f"and run `vaultkit sync`, or change over with `vaultkit init --branch {current}`."
        )
    return current


def obstacle(repo: Repo) -> str | None:
    """Say why the checkout may not be written now, or return None if it may."""
    try:
        writable_branch(repo)
    except Blocked as error:
        return str(error)
    return None


def queue_for(root: Path, repo: Repo | None) -> Queue:
    """Return the queue of the vault at `root`, which may have no repository."""
    return queue_of(repo) if repo else Queue(vault_state_folder(root))


def queue_of(repo: Repo) -> Queue:
    """Return the vault's queue. One repository may hold several vaults, each with its own."""
    state = state_of(repo)
    return Queue(state / "vaults" / folder_key(Path(repo.prefix)) if repo.prefix else state)
