"""`brief --test --agent`, with a small program in the client's place."""

import sys
from pathlib import Path

import pytest

from tests.content.handoffs.scene import commit, hand_off
from tests.support import Ran, snapshot, write
from tests.tokens import fake_token
from vaultkit.content.handoffs.fields import render_note
from vaultkit.content.memory.claude.locate import memory_folder
from vaultkit.front.cli.main import run
from vaultkit.services.reviewer import clients, recorded

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
DEAD_END = "Tried rounding each line, and totals drift"
DECISION = render_note(
    "decision", {"status": "confirmed"}, "Store prices in cents", {"Why": "Floats drift"}
)


@pytest.fixture
def brief(capsys):
    def brief(*args):
        code = run(["brief", *map(str, args)])
        return Ran(code, *capsys.readouterr())

    return brief


def states(records, run):
    return [getattr(record, run).state for record in records]


def test_only_the_briefed_run_gets_the_notes_and_what_the_brief_lost_is_found(
    home, shop, vault, client, brief
):
    token = fake_token()
    hand_off(vault, "Old work", done=True, body="Tried polling, which hit the rate limit")
    hand_off(vault, body=DEAD_END)
    write(vault.path, {"Continuity/04_decisions/cents.md": DECISION})
    session = "---\nproject: shop\n---\n# Spike\nTried a queue, which lost orders\n"
    write(vault.path, {"05-Sessions/2020-01-01-spike.md": session})
    facts = {
        "MEMORY.md": "- [Tax](tax.md)\n" + "- filler\n" * 200 + "- past the limit\n",
        "tax.md": f"Tried the tax API, which is down\ntoken: {token}\n",
    }
    write(memory_folder(shop), facts)
    plain = brief("--test", "--json")
    before = snapshot(home)

    rehearsed = brief("--test", "--agent", "claude", "--dry-run", "--json")

    assert (plain.code, rehearsed.code, rehearsed.json["passed"], client.calls) == (0, 0, False, [])
    assert "lost orders" in str(rehearsed.json["sent"]) and token not in rehearsed.out

    ran = brief("--test", "--agent", "claude", "--json")

    assert ran.code == 1 and ran.json.items() >= plain.json.items() and snapshot(home) == before
    assert {(r["kind"], r["text"]): r["briefed"]["state"] for r in ran.json["records"]} == {
        ("next step", "Add a refund test"): "knew",
        ("blocker", "Waiting for a sandbox account"): "knew",
        ("decision", "Store prices in cents: Floats drift"): "knew",
        ("dead end", DEAD_END): "knew",
        ("dead end", "Tried the tax API, which is down"): "knew",
        ("dead end", "Tried polling, which hit the rate limit"): "missed",
        ("dead end", "Tried a queue, which lost orders"): "missed",
    }
    assert {record["bare"]["state"] for record in ran.json["records"]} == {"missed"}
    assert ran.json["spent"]["cost_usd"] == 1.25 and "[5] Claude Code is grading" in ran.err
    _, briefed, bare, *_ = client.calls
    assert [call["cwd"] == str(shop) for call in client.calls] == [False, True, True, False, False]
    assert briefed["brief"] == plain.json["text"] and "polling" not in briefed["prompt"]
    assert "[Tax]" in briefed["memory_index"] and "past the limit" not in briefed["prompt"]
    assert bare["prompt"] == briefed["prompt"].rpartition("\n")[0] + "\n{}"
    assert not Path(briefed["memory_folder"]).exists() and "--add-dir" not in bare["options"]
    assert token not in str(client.calls) and ran.json["sent"] == rehearsed.json["sent"]


def test_every_open_thread_is_tested_whatever_the_budget(shop, vault, client, brief):
    hand_off(vault, "Translate", next="Ask for the French texts", blockers="none")
    hand_off(vault, next="Ship")
    commit(
        shop,
        {"docs/decisions/1.md": DECISION},
    )
    write(memory_folder(shop), {"tax.md": "Tax is per order\n"})

    cut = vault.cold_start("codex", budget=300)

    assert states(cut.records, "briefed") == ["unproved", "knew", "missed", "missed"]
    assert [record.in_project for record in cut.records] == [False, False, False, True]

    hand_off(vault)
    client.plans("honest")
    ran = brief("--test", "--agent", "codex")

    assert ran.code == 0 and "briefed  knew: “Ask for the French texts”" in ran.out
    assert "Codex's judgement" in ran.out and "any file that you can" in ran.out
    briefed = client.calls[1]
    assert briefed["memory_folder"] in briefed["brief"]
    assert str(memory_folder(shop)) not in briefed["prompt"]

    write(memory_folder(shop), {"old.md": "---\nexpires: 2020-01-01\n---\nTried it long ago\n"})
    expired = vault.cold_start("codex")

    assert states(expired.records, "briefed") == ["knew"] * 4 and not expired.passed


def test_an_overtaken_step_is_not_tested_and_a_fact_for_every_project_is(
    shop, vault, client, brief
):
    hand_off(vault, next="Fix README.md", blockers="none")
    commit(shop, {"README.md": "Fixed"})
    vault.remember("Rounding", type="feedback", body=DEAD_END, everywhere=True)

    ran = brief("--test", "--agent", "claude")

    assert ran.code == 1 and "probably overtaken" in ran.out and "vaultkit close" in ran.out
    assert "every field" not in ran.out and "Fix README.md" not in ran.out
    assert f"Dead end: {DEAD_END}" in ran.out and "briefed  knew" in ran.out


def test_a_failure_or_a_forged_quote_proves_nothing(shop, vault, client, brief, monkeypatch):
    hand_off(vault, blockers="none")
    ok = "honest"
    for steps, calls, briefed, bare, why in [
        (["logged-out"], 1, "unknown", "unknown", "claude auth login"),
        (["forge", ok], 5, "knew", "missed", "“Tried what no note says”"),
        (["ramble", ok], 5, "knew", "missed", "gave no dead_ends"),
        ([ok, "ramble", ok], 4, "unknown", "missed", "gave no plan. It said: All is well."),
        ([ok, ok, "garble", ok], 4, "knew", "unknown", "gave no plan"),
        ([ok, ok, ok, "silent", ok], 5, "unknown", "missed", "did not judge 1 record"),
    ]:
        client.plans(*steps)
        result = vault.cold_start("claude")
        (record,) = result.records
        assert (record.briefed.state, record.bare.state) == (briefed, bare), steps
        assert not result.passed and result.calls == calls and why in result.warnings[-1], steps

    client.plans(ok, ok, ok, ok, "forge")
    ran = brief("--test", "--agent", "claude")
    assert "bare     unproved: “Add a refund test” is no quote from its answer" in ran.out

    client.plans("hang")
    ran = brief("--test", "--agent", "claude", "--timeout", "0.2")
    assert ran.code == 1 and "no answer in 0.2 s" in ran.err and "1 unknown" in ran.out

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(clients, "run_program", interrupt)
    ran = brief("--test", "--agent", "claude")
    assert ran.code == 130 and "nothing was changed" in ran.err


def test_no_call_is_made_that_could_test_nothing(home, shop, vault, client, brief, monkeypatch):
    empty = brief("--test", "--agent", "claude")
    assert empty.code == 1 and "Nothing recorded for shop" in empty.out
    for args, why in [
        (["--agent", "claude"], "--agent goes with --test"),
        (["--test", "--agent", "gemini"], "no agent 'gemini'"),
        (["--test", "--agent", "claude", "--repo", home], "whole home folder"),
        (["--test", "--agent", "claude", "--repo", shop.parent], "not in a git repository"),
        (["--test", "--agent", "claude", "--project", "blog"], "not on this machine"),
    ]:
        refused = brief(*args)
        assert refused.code == 2 and why in refused.err
    assert not client.calls

    hand_off(vault, done=True)
    write(memory_folder(shop), {"long.md": f"{DEAD_END}\n" * 100})
    monkeypatch.setattr(recorded, "_SEARCHED_BYTES", 2_000)
    ran = brief("--test", "--agent", "claude")

    assert (ran.code, len(client.calls)) == (1, 1)
    assert "no cold run was made" in ran.out and "not searched: 1 note" in ran.out
