"""The sync that outlives the session-end hook: how it is started, and its own process."""

import os
import subprocess
import sys


def start_sync(vault: str | None) -> None:
    """It gets its own session and no pipe of the hook's, or the agent would wait or kill it."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *([vault] if vault else [])],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )


def _sync(given: str | None) -> None:
    from vaultkit.config import Settings
    from vaultkit.context import Context
    from vaultkit.files import within
    from vaultkit.machine import load_machine
    from vaultkit.vault import Vault
    from vaultkit.workflows.background import SYNC_SECONDS, run_recorded, unattended_vault

    def choose() -> Vault:
        try:
            return Vault(unattended_vault(given))
        except FileNotFoundError:  # the session's worktree was removed as it ended
            os.chdir(os.sep)
            return Vault(unattended_vault(given))

    vault = within(SYNC_SECONDS, choose)
    os.chdir(vault.path)
    # The vault's settings are left to the sync, so that a broken file is recorded too.
    run_recorded(Context(vault.path, Settings(), load_machine()), vault.sync)


if __name__ == "__main__":
    try:
        _sync(sys.argv[1] if sys.argv[1:] else None)
    finally:
        os._exit(0)  # a normal exit would wait for any thread that is stuck on a hung drive
