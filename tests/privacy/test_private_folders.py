"""Other users of a computer cannot read what vaultkit keeps for itself."""

import os
import stat

import pytest

from tests.support import cli, settings_in, state_in, write
from vaultkit import Vault

pytestmark = pytest.mark.needs("posix", "modes")


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def own_folders(home, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".cache"))
    return [settings_in(home).parent, state_in(home), home / ".cache/vaultkit"]


def modes(*folders):
    return {stat.S_IMODE(folder.stat().st_mode) for folder in folders}


@pytest.mark.parametrize("were_open", [False, True], ids=["new", "from an earlier release"])
def test_the_config_state_and_cache_folders_are_private(desk, own_folders, were_open):
    for folder in own_folders if were_open else ():
        write(folder, {"kept": "text"})

    assert desk.cli("search", "topic").code == 0

    assert modes(*own_folders) == {0o700}
    assert modes(*(folder.parent for folder in own_folders), desk.root) == {0o755}
    assert all((folder / "kept").exists() == were_open for folder in own_folders)


def test_readers_and_hooks_work_where_no_folder_can_be_made(desk, home):
    blocked = write(home, {"a file": ""}) / "a file"
    env = {f"XDG_{kind}_HOME": str(blocked) for kind in ("CONFIG", "STATE", "CACHE")}

    found = desk.cli("search", "topic", env=env)
    hook = cli("hook", "session-end", "--dry-run", "--vault", desk.root, env=env)

    assert found.code == 0 and "Topic.md" in found.out
    assert (hook.code, hook.err) == (0, "") and "Would sync" in hook.out


def test_a_write_closes_the_queue_and_leaves_the_notes_open(desk):
    state = write(desk.root / ".git/vaultkit", {"displaced/1-Diary.md": "An unsaved line."})

    Vault(desk.root).update("Checked the feeds", "Nothing new.")

    assert modes(state) == {0o700}
    assert modes(*desk.root.glob("05-Sessions/*feeds.md")) == {0o644}


def test_a_checkout_that_a_group_shares_stays_open_to_it(desk):
    desk.git("init", "--shared=group")
    os.umask(0o002)

    assert Vault(desk.root).update("Checked the feeds", "Nothing new.").pushed

    assert (desk.root / ".git/vaultkit").stat().st_mode & 0o070 == 0o070
