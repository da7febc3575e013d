import time

from vaultkit.core.base.machine import state_folder


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def is_syncing():
    return any(state_folder().glob("vaults/*/started-sync.json"))


def after_sync(condition):
    """Wait for what a background sync does, and then for its end."""
    value = eventually(condition)
    eventually(lambda: not is_syncing())
    return value
