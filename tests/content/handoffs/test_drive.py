import shutil
import threading
from pathlib import Path

import pytest

from tests.content.handoffs.scene import FIELDS, OPTIONS, TODAY, hand_off, names_in
from tests.support import cli, snapshot, state_in, write
from vaultkit import VaultkitError
from vaultkit.content.handoffs import drive as drive_module
from vaultkit.content.handoffs.drive import Drive
from vaultkit.core.base.machine import save_machine
from vaultkit.core.context import Context
from vaultkit.services.saving.continuity import deliver_parked, parked_handoffs
from vaultkit.services.saving.run import Run

pytestmark = pytest.mark.usefixtures("shop")
NAME = f"{TODAY}-claude-fix-checkout.md"
BY_HAND = "# Handoff\n\nRepo: ~/code/shop\nNext: carry on\n"


def deliver(vault, dry_run=False):
    return deliver_parked(Run(Context.load(vault.path), push=False, dry_run=dry_run))


def test_an_absent_drive_parks_and_the_next_handoff_delivers(vault, drive):
    shutil.rmtree(drive.parent)
    ran = cli("handoff", "Fix checkout", *OPTIONS, "--json")
    assert (ran.code, ran.json["parked"]) == (3, True)
    assert "is not there" in ran.json["warnings"][0]
    assert not drive.parent.exists()
    brief = vault.brief()
    assert "Next: Ship" in brief.text
    assert "1 handoff parked" in brief.text
    assert deliver(vault).waiting == (NAME,)

    drive.mkdir(parents=True)
    assert hand_off(vault, "Other").delivered == (NAME,)
    assert names_in(drive / "05_handoffs") == [NAME, f"{TODAY}-claude-other.md"]
    assert not Path(ran.json["path"]).exists()
    assert "Task: Other" in vault.brief().text


def test_a_folder_that_appears_on_the_second_try_is_used(drive):
    shutil.rmtree(drive)
    threading.Timer(0.1, drive.mkdir).start()
    assert Drive(drive).write_new("a/b.md", b"x") == "a/b.md"


def test_a_folder_that_vanishes_mid_write_is_not_made_again(vault, drive, monkeypatch):
    real = drive_module.write_new

    def unmount_first(path, data):
        shutil.rmtree(drive.parent, ignore_errors=True)
        real(path, data)

    monkeypatch.setattr(drive_module, "write_new", unmount_first)
    result = hand_off(vault)
    assert (result.parked, result.finished) == (True, False)
    assert "is not there" in result.warnings[0]
    assert not drive.parent.exists()


def test_a_machine_without_the_external_folder_parks(vault):
    write(vault.path, {"vaultkit.toml": 'continuity = "external"\n'})
    result = hand_off(vault)
    assert result.parked
    assert "init --continuity" in result.warnings[0]
    assert names_in(vault.path) == ["Index.md", "vaultkit.toml"]


def test_a_missing_fallback_does_not_lose_the_handoff(vault, drive, home, monkeypatch):
    shutil.rmtree(drive)
    monkeypatch.setenv("VAULTKIT_FALLBACK", str(home / "usb" / "parked"))
    path = hand_off(vault).path
    assert not (home / "usb").exists()
    assert parked_handoffs(Context.load(vault.path)) == [path]


def test_reads_that_hang_are_blamed_on_the_daemon(vault, drive, hang):
    pipe = hang(drive / "05_handoffs" / NAME)
    ran = cli("handoff", "Fix checkout", *OPTIONS)
    assert ran.code == 3
    assert "lists its files but reads time out" in ran.err
    assert "daemon" in ran.err
    assert "Start" in ran.err
    pipe.unlink()
    assert deliver(vault).delivered == (NAME,)


def test_a_read_is_retried_until_the_daemon_is_back(drive, hang):
    pipe = hang(drive / "a.md")
    threading.Timer(0.1, write(drive, {"b": "back"}).joinpath("b").replace, [pipe]).start()
    assert Drive(drive).read("a.md") == b"back"


def test_a_brief_uses_what_it_can_read(vault, drive, hang):
    hand_off(vault)
    for path in ("00_START_HERE/00_START_HERE.md", "03_projects/a.md", "05_handoffs/undated.md"):
        hang(drive / path)
    write(drive, {"AGENTS.md": "Be brief."})
    brief = vault.brief()
    assert FIELDS["next"] in brief.text
    assert "Be brief." in brief.text
    [warning] = brief.warnings
    assert "daemon" in warning
    assert "05_handoffs/undated.md" in warning


def test_a_brief_gives_up_on_a_drive_where_every_read_hangs(vault, drive, hang):
    for day in range(1, 366):
        hang(drive / f"05_handoffs/{2000 + day // 28}-01-{day % 28 + 1:02}-codex-x-handoff.md")
    ran = cli("brief", timeout=60)
    assert ran.code == 0
    assert "daemon" in ran.out
    assert "not read yet" in ran.out


def test_only_plain_handoffs_leave_a_downloads_folder(vault, drive, home, monkeypatch, hang):
    taken = {
        "2026-01-05-codex-tax-handoff.md": BY_HAND,
        "2026-01-06-Claude-acme-cart (1).MD": "## Branch\nmain\n## Next steps\nx\n".encode(
            "utf-16"
        ),
    }
    left = {
        "handoff.md": BY_HAND,
        "2026-01-05-codex-tax-handoff.txt": BY_HAND,
        "2026-01-05-team-meeting.md": "# Sync\nStatus: fine\nBlockers: none\nNext steps: lunch\n",
        "2026-01-05-claude-poem.md": "# A poem\nRoses are red.\n",
        "2026-01-05-flat-handoff.md": "# Handoff of the flat\nKeys are under the mat.\n",
        "folder/2026-01-07-codex-x-handoff.md": BY_HAND,
    }
    downloads = write(home / "Downloads", taken | left)
    hang(downloads / "2026-01-08-codex-pipe-handoff.md")
    monkeypatch.setenv("VAULTKIT_FALLBACK", str(downloads))
    before = snapshot(downloads)
    assert deliver(vault, dry_run=True).delivered == tuple(taken)
    assert snapshot(downloads) == before
    assert deliver(vault).delivered == tuple(taken)
    assert snapshot(drive / "05_handoffs") == {name: before[name] for name in taken}
    assert sorted(snapshot(downloads)) == sorted(left)


def test_delivery_keeps_both_on_a_clash_and_holds_back_a_secret(vault, drive, home):
    leaky = "2026-01-06-codex-b-handoff.md"
    token = "ghp_" + "R7x2KqLm9ZpT4vWb8NcY3dFh6JsA1eUo5GiX"
    write(state_in(home) / "parked", {NAME: BY_HAND, leaky: f"{BY_HAND}{token}\n"})
    write(drive, {f"05_handoffs/{NAME}": "theirs"})
    run = Run(Context.load(vault.path), push=False)
    delivery = deliver_parked(run)
    assert (delivery.delivered, delivery.waiting) == ((NAME,), (leaky,))
    assert "secret" in run.outcome.warnings[0]
    assert sorted(snapshot(drive).values()) == [BY_HAND.encode(), b"theirs"]


def test_a_second_vault_leaves_the_first_ones_parked_handoffs(vault, home):
    write(state_in(home) / "parked", {NAME: BY_HAND})
    assert len(parked_handoffs(Context.load(vault.path))) == 1
    save_machine({"default_vault": str(home)})
    assert parked_handoffs(Context.load(vault.path)) == []


def test_a_symlink_leads_no_read_or_write_outside(vault, drive, home):
    outside = write(home / "private", {"a.md": "private text"})
    (drive / "AGENTS.md").symlink_to(outside / "a.md")
    (drive / "06_agents").symlink_to(outside)
    (drive / "05_handoffs").rmdir()
    (drive / "05_handoffs").symlink_to(outside)
    assert "private text" not in vault.brief().text
    with pytest.raises(VaultkitError, match="leads outside"):
        vault.decide("x", why="y", consequence="z")
    with pytest.raises(VaultkitError, match="leads outside"):
        hand_off(vault)
    assert names_in(outside) == ["a.md"]


def test_a_handoff_that_can_be_neither_written_nor_parked_is_refused(vault, drive, home):
    shutil.rmtree(drive)
    write(state_in(home), {"parked": "a file where the folder belongs"})
    with pytest.raises(VaultkitError, match="was not saved") as refusal:
        hand_off(vault)
    assert refusal.value.code == "cannot-write"
