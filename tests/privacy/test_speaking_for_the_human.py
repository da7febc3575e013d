"""What an agent runs is never recorded as the human's word."""

import os
import subprocess

import pytest

from tests.content.handoffs.scene import make_project
from tests.support import COMMAND, cli, snapshot
from vaultkit import Vault, VaultkitError

each_agent = pytest.mark.parametrize(
    ("variable", "agent"), [("CLAUDECODE", "Claude Code"), ("CODEX_THREAD_ID", "Codex")]
)


@pytest.fixture
def vault(desk):
    Vault.init(desk.root)
    return Vault(desk.root)


@pytest.fixture
def proposal(vault):
    return vault.decide("Store prices in cents", why="Floats drift", consequence="Integers").id


@pytest.fixture
def feeds(home, monkeypatch):
    """A repository with the open question Q1."""
    monkeypatch.chdir(folder := make_project(home / "feeds"))
    Vault.ask("May I drop the old table?")
    return folder


def confirm_at_a_terminal(id):
    keyboard, terminal = pytest.importorskip("pty").openpty()
    try:
        os.write(keyboard, b"y\n")
        command = [*COMMAND, "confirm", id]
        return subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=60)
    finally:
        os.close(keyboard)
        os.close(terminal)


@each_agent
def test_an_agent_cannot_confirm_at_a_terminal(vault, proposal, monkeypatch, variable, agent):
    before = snapshot(vault.path)
    monkeypatch.setenv(variable, "1")

    refused = confirm_at_a_terminal(proposal)

    assert (refused.returncode, snapshot(vault.path)) == (2, before)
    assert f"refused inside {agent}" in refused.stderr
    monkeypatch.delenv(variable)
    assert confirm_at_a_terminal(proposal).returncode == 0
    assert not vault.decisions().proposals


@pytest.mark.parametrize("how", [{}, {"yes": True}, {"approve": lambda _: True}])
def test_an_agent_cannot_confirm_through_the_library(vault, proposal, monkeypatch, how):
    monkeypatch.setenv("CLAUDECODE", "1")

    with pytest.raises(VaultkitError, match="inside Claude Code") as refusal:
        vault.confirm(proposal, **how)

    assert refusal.value.code == "needs-human" and "--yes" not in refusal.value.fix
    assert vault.confirm(proposal, dry_run=True).id == proposal
    assert [waiting.id for waiting in vault.decisions().proposals] == [proposal]


@each_agent
def test_every_reader_sees_that_an_answer_was_relayed(vault, feeds, variable, agent):
    ran = cli("answer", "Q1", "Yes, after a backup", env={variable: "1"})

    mark = f"(Relayed by {agent})"
    assert ran.code == 0 and f"relayed by {agent}" in ran.err
    assert f"> {mark}\n> Yes, after a backup\n" in (feeds / "ASK.md").read_text()
    assert f"{mark} Yes, after a backup" in vault.brief().text
    assert not vault.status().questions


def test_a_relayed_answer_is_written_once_and_the_human_can_second_it(feeds, monkeypatch):
    with monkeypatch.context() as inside:
        inside.setenv("CLAUDECODE", "1")
        Vault.answer("Q1", "Yes")
        Vault.answer("Q1", "Yes")
    Vault.answer("Q1", "Yes")

    _, relayed, own = (feeds / "ASK.md").read_text().split("Answer (")
    assert "Relayed" in relayed and own.endswith("):\n> Yes\n")


def test_the_humans_answer_has_no_mark_even_if_an_agent_repeats_it(vault, feeds, monkeypatch):
    assert not Vault.answer("Q1", "Yes").warnings
    monkeypatch.setenv("CLAUDECODE", "1")
    Vault.answer("Q1", "Yes")

    brief = vault.brief().text
    assert "): Yes" in brief and "Relayed" not in brief
