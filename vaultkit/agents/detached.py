"""Starts processes that outlive a hook. Run as a module, it is the sync after a session."""

import os
import subprocess
import sys


def start_sync(vault: str | None) -> "subprocess.Popen[bytes]":
    return start_detached(__name__, vault or "")


def start_detached(module: str, *args: str) -> "subprocess.Popen[bytes]":
    """Run a module with its own session and no pipe, or the agent would wait for it or kill it."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *args],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )


def _sync(given: str | None) -> None:
    from vaultkit.commands.finish import finish_killed
    from vaultkit.commands.sync import sync
    from vaultkit.config import Settings
    from vaultkit.context import Context, unattended_vault
    from vaultkit.files import within
    from vaultkit.projects.project import note_visit
    from vaultkit.results import WriteResult
    from vaultkit.vault import Vault
    from vaultkit.writing.background import SYNC_SECONDS, run_recorded
    from vaultkit.writing.run import Run

    def choose() -> Vault:
        try:
            return Vault(unattended_vault(given))
        except FileNotFoundError:  # the session's worktree was removed as it ended
            os.chdir(os.sep)
            return Vault(unattended_vault(given))

    def sync_unattended() -> WriteResult:
        run = Run(Context.load(vault.path))
        run.is_unattended = True
        finish_killed(run)
        return sync(run, include=(), everything=False)

    vault = within(SYNC_SECONDS, choose)
    within(SYNC_SECONDS, note_visit)
    os.chdir(vault.path)
    # The vault's settings are left to the sync, so that a broken file is recorded too.
    run_recorded(Context.of(vault.path, Settings()), sync_unattended)


if __name__ == "__main__":
    try:
        _sync(sys.argv[1] or None)
    finally:
        os._exit(0)  # a normal exit would wait for any thread that is stuck on a hung drive
