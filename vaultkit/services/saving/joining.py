"""Lets an empty clone go on from the vault that another machine has pushed."""

from contextlib import suppress
from pathlib import Path

from vaultkit.core.base.config import CONFIG_NAME, Settings
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.context import Context
from vaultkit.core.git.branch import join_remote_branch
from vaultkit.core.git.remote import Remote, RemoteError
from vaultkit.core.git.repo import Repo
from vaultkit.services.saving.door import VaultDoor
from vaultkit.services.saving.run import Run

_FETCH_SECONDS = 10.0


def join_pushed_vault(run: Run, root: Path) -> None:
    """Check out the remote's branch, or `init` would begin a second vault beside it."""
    repo = Repo.find(root) if (root / ".git").exists() else None
    upstream = repo.upstream(repo.branch() or "HEAD") if repo else None
    if repo is None or upstream is None or repo.commit_at("HEAD"):
        return
    if run.push and not run.dry_run:
        door = VaultDoor(repo, lambda: Context.of(root, Settings()))
        with suppress(RemoteError, VaultkitError):  # the first push reports it
            Remote(repo, upstream, door).fetch_branches(_FETCH_SECONDS)
    if joined := join_remote_branch(repo, CONFIG_NAME, run.dry_run):
        verb = "would check" if run.dry_run else "checked"
        run.warn(f"This clone was empty, so init {verb} out the remote's branch {joined}.")
