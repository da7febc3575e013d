"""Whatever release 0.1.0 stored opens whole. `state-0.1.0.json` is a home folder as it left one."""

import pytest

from tests.release.stored import MIRROR, QUEUED_NOTE, StoredState, memory_of
from tests.support import settings_in, write
from vaultkit import Vault

STATE = StoredState("0.1.0")
stored = STATE.text_of


@pytest.fixture
def upgraded(tmp_path, home, monkeypatch):
    """The computer on which the release was used, now with the current code."""
    monkeypatch.delenv("VAULTKIT_MACHINE")
    return STATE.unpack(tmp_path, home)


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


def test_a_vault_that_was_not_the_default_waits_for_consent(upgraded):
    settings = settings_in(upgraded.home)
    lines = settings.read_text().splitlines(keepends=True)
    settings.write_text("".join(line for line in lines if not line.startswith("default_vault")))
    vault = Vault(upgraded.root)
    assert [project.state for project in vault.status().projects] == ["waiting"]
    vault.init(memory=[upgraded.home])
    assert [project.state for project in vault.status().projects] == ["here"]
