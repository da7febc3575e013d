"""With no continuity folder configured, it is `Continuity/` in the vault, and travels by git."""

import subprocess

import pytest

from tests.content.handoffs.scene import FIELDS, OPTIONS, TODAY, hand_off, killed_at, names_in
from tests.support import git
from vaultkit import Vault
from vaultkit.core.context import Context
from vaultkit.services.saving.background import record_failure

pytestmark = pytest.mark.usefixtures("shop")
PATH = f"Continuity/05_handoffs/{TODAY}-claude-fix-checkout.md"


def test_a_handoff_reaches_the_other_machine(desk, laptop, shop):
    git(desk.root, "config", "core.autocrlf", "true")
    result = hand_off(Vault(desk.root))
    assert (result.path, result.pushed, result.finished) == (desk.root / PATH, True, True)
    assert hand_off(Vault(desk.root)).path == result.path
    assert desk.git("status", "--porcelain") == ""
    laptop.git("pull")
    git(laptop.home, "clone", shop, "code/shop")
    git(
        laptop.home / "code/shop",
        "remote",
        "set-url",
        "origin",
        "https://example.invalid/acme/shop",
    )
    brief = laptop.do("brief", repo=laptop.home / "code/shop")
    assert FIELDS["next"] in brief.text
    assert brief.warnings == ()
    assert [source.path for source in brief.sources] == [PATH]


def test_a_failed_push_is_unfinished_but_not_parked(desk):
    desk.remote.rename(desk.remote.with_name("gone"))
    result = hand_off(Vault(desk.root))
    assert (result.parked, result.finished) == (False, False)
    assert FIELDS["next"] in desk.read(PATH)


def test_a_handoff_that_must_wait_in_the_queue_is_seen_meanwhile(desk):
    vault = Vault(desk.root)
    desk.git("switch", "--detach")
    waiting = hand_off(vault)
    assert (waiting.parked, waiting.finished) == (True, False)
    assert FIELDS["next"] in vault.brief().text
    desk.git("switch", "main")
    hand_off(vault, "Other")
    assert not waiting.path.exists()
    assert len([path for path in desk.pushed_files() if "05_handoffs" in path]) == 2


def test_a_decision_moves_in_one_commit(desk):
    vault = Vault(desk.root)
    id = vault.decide("Use UTC", why="Two zones", consequence="Convert at the edge").id
    result = vault.confirm(id, yes=True)
    assert (result.path, result.pushed) == (f"Continuity/04_decisions/{TODAY}-use-utc.md", True)
    assert [path for path in desk.pushed_files() if path.startswith("Continuity")] == [result.path]
    assert desk.git("status", "--porcelain") == ""
    assert vault.decisions().proposals == ()


@pytest.mark.parametrize("step", [2, 5, 9, 14])
@pytest.mark.needs("posix")
def test_a_rerun_after_a_kill_makes_no_duplicate(desk, step):
    args = ("Fix checkout", *OPTIONS)
    assert subprocess.run(killed_at(step, "handoff", *args, "--vault", desk.root)).returncode == -9
    assert desk.cli("handoff", *args).code == 0
    assert names_in((desk.root / PATH).parent) == [PATH.rpartition("/")[2]]
    assert "Ship" in desk.pushed(PATH)


def test_a_failed_background_sync_shows_in_the_brief(desk):
    record_failure(Context.load(desk.root), "the remote is offline")
    assert "the remote is offline" in Vault(desk.root).brief().text
