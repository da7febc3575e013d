"""Which branch is the vault's, and whether the checkout may be written now."""

import os
from pathlib import Path

from vaultkit.context import folder_key
from vaultkit.files import read_if_present, write_atomic
from vaultkit.gitsync.locks import Blocked
from vaultkit.gitsync.queue import Queue
from vaultkit.gitsync.repo import Repo


def state_of(repo: Repo) -> Path:
    """Where the checkout keeps its lock, its queues and its journal."""
    return repo.git_dir / "vaultkit"


def remember_branch(repo: Repo, branch: str) -> None:
    state_of(repo).mkdir(exist_ok=True)
    write_atomic(state_of(repo) / "branch", os.fsencode(f"{branch}\n"))


def remembered_branch(repo: Repo) -> str | None:
    return os.fsdecode(read_if_present(state_of(repo) / "branch") or b"").strip() or None


def vault_branch(repo: Repo, current: str | None) -> str | None:
    """The one first used here, else the remote's default, else the current one."""
    known = remembered_branch(repo)
    if known is None:
        default = repo.git.value("symbolic-ref", "-q", "refs/remotes/origin/HEAD")
        known = default and default.removeprefix("refs/remotes/origin/")
    still_exists = known and (known == current or repo.commit_at(f"refs/heads/{known}"))
    return known if still_exists else current


def writable_branch(repo: Repo) -> str:
    """The vault's branch, or Blocked if somebody is doing something else in the checkout."""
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
    """Why the checkout may not be written now."""
    try:
        writable_branch(repo)
    except Blocked as error:
        return str(error)
    return None


def queue_of(repo: Repo) -> Queue:
    """One repository may hold several vaults, each with rules of its own."""
    state = state_of(repo)
    return Queue(state / "vaults" / folder_key(Path(repo.prefix)) if repo.prefix else state)
