"""Whatever the release stored opens whole. `state-0.1.0.json` is a home folder as it left one."""

import json
import re
import subprocess
import sys
from pathlib import Path

import platformdirs
import pytest

from tests.support import Computer, cli, git, write
from vaultkit import Vault

STATE = json.loads(Path(__file__).with_name("state-0.1.0.json").read_text(encoding="utf-8"))
QUEUED_NOTE = "05-Sessions/2026-01-06-café-notes.md"
MIRROR = "04-Memory/claude-memory"


def stored(ending):
    """The text of the one stored file whose path ends so."""
    [lines] = (lines for name, lines in STATE.items() if re.search(f"{ending}$", name))
    return "".join(lines)


def memory_of(home):
    return home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(home)) / "memory"


@pytest.fixture
def upgraded(tmp_path, home, monkeypatch):
    """The computer on which the release was used, now with the current code."""
    monkeypatch.delenv("VAULTKIT_MACHINE")
    computer = Computer("desk", home, home / "vault", tmp_path / "remote.git")
    git(tmp_path, "init", "--bare", computer.remote)
    git(home, "clone", computer.remote, "vault")
    places = {
        ".config/vaultkit/": platformdirs.user_config_path("vaultkit", appauthor=False),
        ".local/state/vaultkit/": platformdirs.user_state_path("vaultkit", appauthor=False),
        ".claude/projects/-home-user/memory/": memory_of(home),
        "": home,
    }
    for name, lines in STATE.items():
        text = "".join(lines).replace("/home/user", home.as_posix())
        if not name.endswith("SKILL.md"):  # whose checksum would take that for an edit
            text = text.replace("/opt/vaultkit/bin/python", Path(sys.executable).as_posix())
        prefix = next(prefix for prefix in places if name.startswith(prefix))
        write(places[prefix], {name.removeprefix(prefix): text})
    computer.git("add", "--", ".", f":(exclude){QUEUED_NOTE}")
    computer.git("commit", "-m", "As the release left it")
    computer.git("push", "--set-upstream", "origin", "main")
    return computer


def test_the_settings_and_the_record_are_read(upgraded):
    vault = Vault()
    status = vault.status()
    assert vault.path == upgraded.root
    assert [(m.name, m.facts, m.is_this_machine) for m in status.machines] == [("desk", 1, True)]
    result = vault.check(only="broken-link")
    assert (result.findings, result.dismissed) == ((), 1)


def test_the_queued_note_is_pushed_once_and_linked(upgraded):
    assert len(Vault().status().queued) == 1
    assert Vault().sync().finished
    assert upgraded.pushed(QUEUED_NOTE) + "\n" == stored(f"vault/{QUEUED_NOTE}")
    assert sum(name.startswith("05-Sessions/") for name in upgraded.pushed_files()) == 2
    assert upgraded.pushed("Index.md").count("2026-01-06-café-notes") == 1
    assert not Vault().status().queued


def test_the_records_claim_makes_a_changed_fact_a_correction(upgraded):
    corrected = stored(f"{MIRROR}/tea.md").replace("Green", "Black")
    write(memory_of(upgraded.home), {"tea.md": corrected})
    Vault().sync()
    assert upgraded.pushed(f"{MIRROR}/tea.md") + "\n" == corrected
    assert [name for name in upgraded.pushed_files() if "tea" in name] == [f"{MIRROR}/tea.md"]


def test_the_tombstone_keeps_a_pruned_fact_out(upgraded):
    fact = memory_of(upgraded.home) / "reference_old_host.md"
    assert fact.exists()
    Vault().restore()
    assert f"{MIRROR}/{fact.name}" not in upgraded.pushed_files()
    assert not fact.exists()


def test_the_parked_handoff_is_briefed_and_delivered(upgraded):
    assert "Fix tax" in Vault().brief(project="shop").text
    assert len(Vault().sync().delivered) == 1
    [handoff] = (upgraded.home / "drive/05_handoffs").glob("*fix-tax.md")
    assert handoff.read_bytes().decode() == stored("fix-tax.md")
    assert not Vault().status().parked


def test_the_proposal_can_be_confirmed(upgraded):
    [proposal] = Vault().decisions().proposals
    assert f"id: {proposal.id}" in stored("use-cents.md").replace("'", "")
    Vault().confirm(proposal.id, yes=True)
    [decision] = (upgraded.home / "drive/04_decisions").glob("*use-cents.md")
    assert "Floats drift" in decision.read_text() and "Whole amounts" in decision.read_text()


def hook_commands(home, file, event):
    groups = json.loads((home / file).read_text()).get("hooks", {}).get(event, [])
    return [hook["command"] for group in groups for hook in group["hooks"]]


@pytest.mark.needs("posix")
def test_the_installed_hook_still_prints_the_brief(upgraded):
    shop = upgraded.home / "shop"
    git(upgraded.home, "init", shop)
    Vault().handoff(
        "Fix refunds", agent="claude", status="Half", next="Round once", blockers="none",
        ran="make", repo=shop,
    )  # fmt: skip
    [command] = hook_commands(upgraded.home, ".claude/settings.json", "SessionStart")
    event = json.dumps({"cwd": str(shop), "hook_event_name": "SessionStart", "source": "startup"})
    done = subprocess.run(command, shell=True, input=event.encode(), capture_output=True)
    assert done.returncode == 0 and b"Round once" in done.stdout


@pytest.mark.parametrize(
    ("client", "hooks", "skill"),
    [("claude", ".claude/settings.json", ".claude"), ("codex", ".codex/hooks.json", ".agents")],
)
def test_set_up_knows_what_the_release_installed(upgraded, client, hooks, skill):
    home = upgraded.home
    assert cli("setup", client).code == 0
    for event in ("SessionStart", "SessionEnd"):
        assert len(hook_commands(home, hooks, event)) == 1
    assert cli("setup", client, "--remove").code == 0
    assert not (home / skill / "skills/vaultkit/SKILL.md").exists()
    assert not (home / hooks).exists() or "vaultkit" not in (home / hooks).read_text()
