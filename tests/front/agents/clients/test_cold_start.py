"""`brief --test --agent` with the real clients, set up as a user's are, and a scripted model."""

import json
import os
import subprocess

import pytest

from tests.content.handoffs.scene import hand_off
from tests.front.agents.clients.programs import PROGRAMS
from tests.front.agents.clients.scripted_model import Call, text_of
from tests.support import COMMAND, snapshot, write
from tests.tokens import fake_token
from vaultkit.content.memory.claude.locate import memory_folder

pytestmark = pytest.mark.clients
# From the hook's brief, the handoff, the memory's index, a skill and the server.
USUAL = ("# Brief", "refund", "INDEX-LINE", "own-skill", "mcp__vaultkit")
DEAD_END = "The tax API was a dead end"


def plan(*texts):
    return {"plan": [{"kind": "next", "text": text} for text in texts]}


def matches(*quotes):
    judged = enumerate(quotes, 1)
    return {"matches": [{"record": n, "knew": bool(quote), "quote": quote} for n, quote in judged]}


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_the_second_run_gets_no_brief_or_memory_and_nothing_is_written(
    home, shop, vault, programs, request, agent, monkeypatch
):
    converse, token, memory = request.getfixturevalue(agent), fake_token(), memory_folder(shop)
    hand_off(vault, blockers="none")
    write(memory, {"MEMORY.md": "- [INDEX-LINE](tax.md)\n", "tax.md": f"{DEAD_END}.\n{token}\n"})
    skill = "---\nname: own-skill\ndescription: Deploys\n---\nDeploy.\n"
    write(home, {f".{top}/skills/own-skill/SKILL.md": skill for top in ("claude", "agents")})
    usual = converse(Call("mcp__vaultkit__overview", {})).last
    assert [words for words in USUAL if words not in usual] == []
    before = snapshot(shop), snapshot(vault.path), snapshot(memory)
    scratch = write(home / "scratch", {"keep": ""})
    if agent == "claude":
        answer = lambda value: Call("StructuredOutput", value)  # noqa: E731
        search = {"pattern": ".", "output_mode": "content"}
        read = lambda folder: Call("Grep", search | {"path": str(folder)})  # noqa: E731
        change = Call("Write", {"file_path": str(shop / "new.txt"), "content": "x"})
        looks = [read(memory), read(vault.path)]
    else:
        answer = json.dumps
        read = lambda folder: Call("exec_command", {"cmd": f"cat {folder}/*.md"})  # noqa: E731
        change, looks = Call("exec_command", {"cmd": "touch new.txt"}), []
    save = Call("mcp__vaultkit__update", {"title": "Cold", "body": "x"})
    model, play = programs.model, programs.model.next_step

    def next_step(sent):
        """The copy of the memory has its name only once it is made."""
        step = play(sent)
        return read(next(scratch.glob("vaultkit-memory-*"))) if step == "open the facts" else step

    monkeypatch.setattr(model, "next_step", next_step)
    picked = [answer({"dead_ends": [{"note": 3, "quote": DEAD_END}]})]
    briefed = ["open the facts", change, save, answer(plan("Write the refund test", "No tax API"))]
    bare = [*looks, change, save, answer(plan("Read the README"))]
    grading = [answer(matches("the refund test", "No tax API")), answer(matches("", ""))]
    model.script, model.prompt, model.requests = [*picked, *briefed, *bare, *grading], "", []
    path = f"{PROGRAMS}{os.pathsep}{programs.env['PATH']}"

    done = subprocess.run(
        [*COMMAND, "brief", "--test", "--agent", agent, "--json"],
        env=programs.env | {"PATH": path, "TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
        timeout=300,
    )

    assert (done.returncode, model.script) == (0, []), done.stdout + done.stderr
    records = json.loads(done.stdout)["records"]
    assert [(r["briefed"]["state"], r["bare"]["state"]) for r in records] == [
        ("knew", "missed")
    ] * 2
    sent = list(map(text_of, model.requests))
    first, second = sent[1 : 1 + len(briefed)], sent[1 + len(briefed) : -len(grading)]
    assert first[0].count("# Brief") == first[0].count("INDEX-LINE") == 1
    assert DEAD_END not in first[0] and DEAD_END in first[1]
    assert len(second) == len(bare) and "what you would avoid" in second[0]
    assert [words for words in USUAL if words in second[0]] == []
    assert [words for words in (*USUAL[:-1], "tax API") if words in second[-1]] == []
    assert token not in "".join(sent) and not list(scratch.glob("vaultkit-*"))
    assert (snapshot(shop), snapshot(vault.path), snapshot(memory)) == before


def test_claude_code_starts_no_second_client_unasked(claude):
    commands = ("brief --test", "brief --test --agent codex", "brief --agent=codex --test")

    ran = claude(*(Call("Bash", {"command": f"vaultkit {command}"}) for command in commands))

    assert ran.denied == ["Bash", "Bash"] and "could not learn" in ran.last
