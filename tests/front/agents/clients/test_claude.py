"""Claude Code against the scripted model: what the model is sent, and what reaches the remote."""

import json
import re
import subprocess

import pytest

from tests.content.handoffs.scene import FIELDS, hand_off
from tests.front.agents.clients.scripted_model import Call, text_of
from tests.front.agents.scene import confirm_decision, once_prepared, reading, stale_fact
from tests.support import PROJECT, git, write
from vaultkit.services.setup.clients import setup_client

pytestmark = pytest.mark.clients
UPDATE = Call("mcp__vaultkit__update", {"title": "Fix the pump", "body": "The gasket leaked."})


def shell(command):
    return Call("Bash", {"command": command})


def test_the_brief_arrives_and_an_update_reaches_the_remote(desk, vault, claude):
    hand_off(vault)

    said = claude(UPDATE, prompt="Update my second brain.")

    assert "Next: Add a refund test" in said.first
    assert "Saves to and recalls from the user's Obsidian vault" in said.first
    (note,) = [path for path in desk.pushed_files() if "fix-the-pump" in path]
    assert "The gasket leaked." in desk.pushed(note) and "fix-the-pump" in desk.pushed("Index.md")
    assert '"pushed": true' in said.last


def test_a_handoff_from_a_worktree_records_its_branch_and_commit(desk, shop, claude):
    said = claude(
        Call("EnterWorktree", {"name": "refunds"}),
        shell("git commit --allow-empty -m Refunds"),
        Call("mcp__vaultkit__handoff", {"task": "Refunds", **FIELDS}),
        options=("--allowedTools", "Bash(git commit *)"),
    )

    assert not said.denied
    (path,) = [path for path in desk.pushed_files() if "05_handoffs/20" in path]
    assert "worktree-refunds" in desk.pushed(path)
    assert git(shop, "rev-parse", "worktree-refunds")[:7] in desk.pushed(path)
    assert git(shop, "rev-parse", "main")[:7] not in desk.pushed(path)


def test_the_server_outlives_the_worktree_that_it_started_in(home, desk, shop, claude):
    git(shop, "worktree", "add", home / "spike")

    said = claude(
        shell(f"git worktree remove {home / 'spike'}"),
        UPDATE,
        options=("--allowedTools", "Bash(git worktree *)"),
        cwd=home / "spike",
    )

    assert not (home / "spike").exists() and '"pushed": true' in said.last
    assert any("fix-the-pump" in path for path in desk.pushed_files())


def test_without_unattended_it_may_read_and_not_write(desk, claude):
    setup_client("claude", unattended=False)

    said = claude(
        Call("mcp__vaultkit__read", {"note": "Topic"}),
        shell("vaultkit brief"),
        UPDATE,
        shell("vaultkit log Hello"),
    )

    assert said.denied == ["mcp__vaultkit__update", "Bash"]
    assert "# Topic" in said.last and "# Brief: shop" in said.last


def test_confirm_is_stopped_but_a_note_may_mention_it(desk, claude):
    confirms = ["vaultkit confirm abc123", "cd . && ~/.local/bin/vaultkit confirm abc123"]

    said = claude(
        shell("vaultkit update Cents --body 'Ana must run vaultkit confirm abc123.'"),
        shell("vaultkit update Euros --file - <<'EOF'\nAna must run\nvaultkit confirm abc123\nEOF"),
        *map(shell, confirms),
        options=("--allowedTools", "Bash"),
    )

    denials = json.loads(said.printed)["permission_denials"]
    assert [denial["tool_input"]["command"] for denial in denials] == confirms
    assert "-cents" in desk.pushed("Index.md") and "-euros" in desk.pushed("Index.md")


def test_a_stale_fact_is_flagged_when_it_is_read(shop, claude):
    fact, removal = stale_fact(shop)
    warning = once_prepared("memory-read", **reading(fact))

    said = claude(Call("Read", {"file_path": str(fact)}))

    assert removal[:7] in warning
    assert warning not in said.first and warning in said.last


def test_a_prompt_recalls_a_decision_and_a_subagent_is_told_it(vault, claude):
    confirm_decision(vault)
    prompt = "Could we keep the prices as floats, not cents?"
    recalled = once_prepared("prompt", prompt=prompt)
    task = {"description": "Look", "prompt": "Look around.", "run_in_background": False}

    said = claude(Call("Agent", task), prompt=prompt)

    assert recalled in said.first
    to_subagent = text_of(said.requests[1])
    assert prompt not in to_subagent and "Store prices in cents" in to_subagent


def test_the_wake_script_in_the_manual(home, shop, programs, claude):
    manual = (PROJECT / "docs/continuity.md").read_text()
    write(home, {"wake": re.search(r"```sh\n(#!/bin/sh.*?)```", manual, re.S)[1]})
    write(shop, {"AGENT.md": "Watch the feeds."})
    programs.model.script = [shell('vaultkit ask "May I drop a feed?"'), "Feeds are quiet."]

    subprocess.run(["sh", home / "wake", shop], env=programs.env, cwd="/", check=True, timeout=180)

    assert "Watch the feeds." in text_of(programs.model.requests[0])
    assert "May I drop a feed?" in (shop / "ASK.md").read_text()
    assert (shop / "NOTES.md").read_text().endswith("\nFeeds are quiet.\n")
