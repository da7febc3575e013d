"""No stray write, no stored secret and no half-written file."""

import os
import re
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from tests.content.handoffs.scene import hand_off, killed_at
from tests.support import git, remove_tree, snapshot, write
from vaultkit import Vault, VaultkitError

pytestmark = pytest.mark.usefixtures("shop")
TOKEN = "ghp_" + "R7x2KqLm9ZpT4vWb8NcY3dFh6JsA1eUo5GiX"


@pytest.mark.parametrize(
    "name", ["../../../out", "{home}/out", "..\\..\\out", "..", "~out", ".git"]
)
def test_no_name_leads_a_write_outside_its_folder(vault, drive, shop, home, name):
    name = name.format(home=home)
    write(vault.path, {"vaultkit.toml": f"handoff_tag = '{name}'\n"})
    before = snapshot(home)
    for agent in ("claude", name):
        result = hand_off(vault, name, agent=agent, project=name, changed=name, decisions=name)
        assert result.path.parent == drive / "05_handoffs"
    proposal = vault.decide(name, why="a", consequence="b", project=name)
    assert Path(proposal.path).parent == drive / "06_agents/proposals"
    assert Path(vault.confirm(proposal.id, yes=True).path).parent == drive / "04_decisions"
    assert vault.archive(shop, project=name).path.parent.parent == drive / "03_projects"
    own = ("My Drive/continuity/", ".local/state/vaultkit/", ".config/vaultkit/", ".cache/")
    own += ("AppData/Local/vaultkit/",)
    assert {path: data for path, data in snapshot(home).items() if not path.startswith(own)} == {
        path: data for path, data in before.items() if not path.startswith(own)
    }


@pytest.mark.parametrize("value", ["../out", "{home}/out", "a/../../out", ".git/hooks"])
def test_the_vaults_settings_cannot_name_a_folder_outside_it(vault, home, value):
    write(vault.path, {"vaultkit.toml": f"continuity = '{value.format(home=home)}'\n"})
    before = snapshot(home)
    with pytest.raises(VaultkitError, match="continuity"):
        hand_off(vault)
    assert snapshot(home) == before


def test_a_continuity_folder_that_is_a_symlink_is_not_followed(vault, shop, home):
    outside = write(home / "private", {"AGENTS.md": "private text"})
    (vault.path / "Continuity").symlink_to(outside)
    assert "private text" not in vault.brief().text
    assert hand_off(vault).parked
    with pytest.raises(VaultkitError, match="init --continuity"):
        vault.archive(shop, project="shop")
    assert snapshot(outside) == {"AGENTS.md": b"private text"}


def test_symlinks_in_the_repository_and_the_drive_are_not_followed(vault, drive, shop, home):
    outside = write(home / "private", {"decisions/.vaultkit-tmp-1": "theirs"})
    (shop / "docs").symlink_to(outside)
    (drive / "03_projects").symlink_to(outside)
    id = vault.decide("x", why="y", consequence="z", repo=shop).id
    for call in (lambda: vault.confirm(id, yes=True), lambda: vault.archive(shop, project="shop")):
        with pytest.raises(VaultkitError, match="leads outside"):
            call()
    assert snapshot(outside) == {"decisions/.vaultkit-tmp-1": b"theirs"}


def test_a_worktree_whose_repository_has_gone_does_not_make_it_again(shop, home):
    git(shop, "worktree", "add", home / "tree")
    os.chdir(home)
    remove_tree(shop)
    assert Vault.log("Still here", repo=home / "tree").path.read_text().endswith("Still here\n")
    assert not shop.exists()


def test_a_refused_secret_reaches_no_file_and_no_message(vault, drive, shop, home):
    Vault.ask("Which key?")
    text = f"use {TOKEN}"
    proposal = {"title": "a", "why": "b", "consequence": "c", "project": "d"}
    fields = ("task", "agent", "status", "next", "blockers", "ran", "verified", "body")
    calls = [
        *(lambda f=f: hand_off(vault, **{f: text}) for f in (*fields, "project", "changed")),
        lambda: hand_off(vault, decisions=text),
        *(lambda f=f: vault.decide(**proposal | {f: text}) for f in proposal),
        lambda: Vault.log(text),
        lambda: Vault.ask(text),
        lambda: Vault.answer("Q1", text),
        lambda: vault.archive(shop, project=text),
    ]
    for call in calls:
        with pytest.raises(VaultkitError) as refusal:
            call()
        assert refusal.value.code == "secret"
        assert TOKEN not in str(refusal.value)
    value = TOKEN[4:].lower()
    for path in home.parent.rglob("*"):
        assert value not in path.name.lower()
        assert not path.is_file() or value.encode() not in path.read_bytes().lower()


@pytest.mark.parametrize(
    ("name", "command"),
    [("NOTES.md", ["log", "New"]), ("ASK.md", ["ask", "New"]), ("ASK.md", ["answer", "1", "New"])],
)
@pytest.mark.needs("posix")
def test_a_kill_at_any_step_leaves_the_old_file_or_the_new(shop, name, command):
    old = "# Title\n\n## Q1\n\nWhy?\n"
    for step in count():
        write(shop, {name: old})
        code = subprocess.run(killed_at(step, *command), capture_output=True).returncode
        text = (shop / name).read_text()
        assert text == old or re.fullmatch(rf"{re.escape(old)}\n.*\n+(> )?New\n", text)
        if code != -signal.SIGKILL:
            break
        for leftover in shop.rglob(".vaultkit-tmp-*"):
            os.utime(leftover, (0, 0))
    assert (code, step > 1, text != old) == (0, True, True)
    assert git(shop, "status", "--porcelain") == f"?? {name}"


def log_past_a_size_limit(shop, old, on_signal):
    """The limit falls inside the entry. There the kernel ends the writer, or fails its write."""
    write(shop, {"NOTES.md": old})
    script = f"""
import resource, signal
from vaultkit import Vault
Vault.log("word " * 100, dry_run=True)
signal.signal(signal.SIGXFSZ, signal.{on_signal})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, ({len(old) + 100},) * 2)
Vault.log("word " * 100)
"""
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


@pytest.mark.needs("posix")
def test_a_full_disk_leaves_no_part_of_an_entry(shop):
    old = "old\n" * 5_000
    assert "VaultkitError: Could not write" in log_past_a_size_limit(shop, old, "SIG_IGN").stderr
    assert (shop / "NOTES.md").read_text() == old


@pytest.mark.needs("posix")
def test_an_entry_that_a_kill_cut_in_two_is_completed(shop):
    old = "old\n" * 5_000
    assert log_past_a_size_limit(shop, old, "SIG_DFL").returncode == -signal.SIGXFSZ
    assert (shop / "NOTES.md").stat().st_size == len(old) + 100
    Vault.log("Next")
    entries = re.split(r"\n## .*\n\n", (shop / "NOTES.md").read_text())
    assert entries == [old, "word " * 99 + "word\n", "Next\n"]
