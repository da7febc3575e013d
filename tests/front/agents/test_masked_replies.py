"""A secret is planted in each kind of place, and no command, tool, hook or method shows it."""

import json
import os
import random
import re

import pytest

from tests.content.handoffs.scene import FIELDS, TODAY, commit, hand_off
from tests.front.agents.scene import confirm_decision, once_prepared, reading, write_fact
from tests.front.agents.test_mcp import connected
from tests.support import cli, write
from tests.tokens import ALNUM, fake_token
from vaultkit import Vault, VaultkitError
from vaultkit.core.secrets.detect import ALLOW_MARKER, MASK
from vaultkit.front.agents.tools import TOOLS

TOKEN = fake_token()
# These two are secrets only beside their labels, which an excerpt can leave behind.
PASSWORD = "Tr7!kqZ9vw2x"
KEY = "".join(random.Random(7).choices(ALNUM, k=192))
KEY_BLOCK = "\n".join(
    [f"-----BEGIN RSA PRIVATE {'KEY'}-----", KEY[:64], KEY[64:128], KEY[128:], "", "wombat"]
)
LEAK = f"Deploy with {TOKEN} today"
# The commands refuse a secret, so they write this word, and an edit by hand replaces it.
SPOT = "plantedhere"
MIRROR = "04-Memory/claude-memory"
PIECES = {
    value[start : start + 6]
    for value in (TOKEN[4:], PASSWORD, KEY)
    for start in range(len(value) - 5)
}


def assert_clean(text, what):
    assert not [piece for piece in PIECES if piece in text], (what, text)


def cut_at(length):
    """A text whose token starts just before this many characters."""
    return f"{'so ' * ((length - 18) // 3)}{TOKEN}"


@pytest.fixture
def planted(home, desk, laptop, vault, shop):
    """Return a fact that is in conflict. The vault, the memory and the project all hold secrets."""
    desk.commit({"vaultkit.toml": 'format = 1\nsources = ["~"]\n'}, push=True)
    for computer, drink in ((laptop, "coffee"), (desk, "tea")):
        computer.git("pull")
        computer.accept()
        with computer.active() as own:
            fact = write_fact(computer.home, "drink", f"Ana drinks {drink}.")
            write(fact.parent, {"MEMORY.md": "- [Drink](drink.md)\n"})
            own.sync()
    hand_off(vault, next=SPOT, blockers=SPOT, status=SPOT, body=f"## Dead ends\n\n- Quokka {SPOT}")
    confirm_decision(vault, why=SPOT)
    vault.decide("Proposed", why=SPOT, consequence=SPOT)
    for note in vault.path.rglob("*.md"):
        text = note.read_text().replace(SPOT, f"{LEAK}\n{KEY_BLOCK}")
        note.write_text(re.sub("(?m)^# (Fix|Store|Proposed).*", rf"\g<0> {TOKEN}", text))
    (other,) = (vault.path / MIRROR).glob("drink.conflict-*")
    other.write_text(f"{cut_at(100)}\n{KEY_BLOCK}\n")
    question = f"## Q1 ({TODAY})\n{cut_at(100)}\n{KEY_BLOCK}\n"
    desk.commit(
        {
            "Topic.md": f"# {LEAK}\n\n## {TOKEN}\n\n[[{TOKEN} gone]] [[Index#{TOKEN}]] [[Key]]\n",
            "Key.md": f"{KEY_BLOCK}\n\n[[Topic|{TOKEN}]]",
            "Login.md": f"---\nanimal: numbat\npassword: {PASSWORD}\n---\n# Login\n",
            "Table.md": "| Host | Password |\n|---|---|\n"
            + "| oak | - |\n" * 60
            + f"| dingo | {PASSWORD} |\n",
            "Broken.md": f"---\nkey: [{TOKEN}\n---\n",
            f"Keys/{TOKEN}.md": "[[Topic]] wombat",
            "Twins/a/Twin.md": "One",
            f"Twins/{TOKEN}/Twin.md": "Two",
            f"05-Sessions/{TODAY}-lost.md": f"---\nproject: shop\n---\n# {LEAK}\n\n{KEY_BLOCK}",
            f"05-Sessions/{TODAY}-{TOKEN}.md": "Nothing links here.",
            "Index.md": desk.read("Index.md") + f"- [[Missing {TOKEN}]] {LEAK}\n",
            "ASK.md": question,
            f"Old {TOKEN}.md": "This note is renamed below.",
            "Linking.md": f"[[Old {TOKEN}]]",
        }
    )
    desk.git("mv", f"Old {TOKEN}.md", "Renamed.md")
    desk.commit({})
    desk.write({f"Draft {TOKEN}.md": "Not committed."})
    commit(shop, {"ASK.md": question, "NOTES.md": f"## {TODAY}\n{LEAK}\n", "AGENT.md": LEAK}, LEAK)
    write_fact(shop, "bilby", f"See `~/gone/{TOKEN}/a.py`.", description=f"Bilby {cut_at(145)}")
    old = write_fact(shop, "old", LEAK, expires=TOKEN)
    write(old.parent, {"MEMORY.md": f"- [{LEAK}](old.md)\n- [Gone]({TOKEN}.md)\n"})
    return fact


QUERIES = ["dingo", "wombat", "numbat", "deploy", "bilby", TOKEN]
COMMANDS = [
    ("check", "--all"),
    ("check", "--repo", ".", "--all"),
    ("fix", "--dry-run"),
    ("fix", "--dry-run", "--only", "broken-link"),
    ("fix", "--repo", ".", "--dry-run"),
    ("link", "--dry-run"),
    ("status",),
    ("overview",),
    ("decisions",),
    ("review", "--repo", "."),
    ("brief",),
    ("search",),
    *(("search", query) for query in QUERIES),
    *(("graph", "--format", format) for format in ("json", "graphml", "mermaid")),
    *(("report", "--format", format) for format in ("text", "markdown", "html")),
    ("graph", "--around", "Twin"),
    ("dismiss", "broken-link", "no such link"),
]


def test_no_command_shows_a_secret(planted):
    for command in COMMANDS:
        said = ""
        for flags in ((), ("--json",)):
            ran = cli(*command, *flags)
            # The planted commits are unpushed, so a rehearsed write can end as unfinished.
            held_back = "Nothing would be pushed" in ran.out + ran.err
            assert ran.code in ((3,) if held_back else (0, 1, 2)), (command, ran.err)
            said += ran.out + ran.err
        assert_clean(said, command)
        assert re.search("secret masked|This looks like a secret", said), (command, said)


def test_no_tool_shows_a_secret(planted):
    notes = [
        "Table",
        "Topic",
        "Key",
        "Login",
        "Index",
        "Twin",
        f"Keys/{TOKEN}.md",
        f"{MIRROR}/drink.md",
    ]
    calls = [
        *(("read", {"note": note}) for note in notes),
        *(("search", {"query": query}) for query in QUERIES),
        *((tool, {}) for tool in ("brief", "check", "overview", "search")),
        ("check", {"this_project": True}),
        ("fix", {"dry_run": True}),
        ("fix", {"this_project": True}),
        ("update", {"title": "Work", "body": "Done.", "supersedes": ["Twin"]}),
        ("handoff", {"task": "Other work", **FIELDS}),
        ("close", {"handoff": "no such thread"}),
        ("remember", {"title": "Tea", "type": "user", "body": "Green."}),
        ("decide", {"title": "Cents", "why": "Drift", "consequence": "Integers"}),
        ("review", {}),
        (
            "recheck",
            {"verdicts": [{"note": "bilby", "claims": [{"says": "x", "verdict": "past"}]}]},
        ),
        ("recheck", {"note": "bilby", "verified": "read it"}),
        ("prune", {"notes": ["Twin"], "reason": "Old"}),
    ]
    assert {tool for tool, _ in calls} == set(TOOLS)
    with connected() as call:
        for tool, arguments in calls:
            said = json.dumps(call(tool, **arguments))
            assert_clean(said, (tool, arguments))
            assert "secret masked" in said or TOOLS[tool].writes, (tool, said)


def test_no_hook_shows_a_secret(planted):
    for said in (
        cli("hook", "session-start", stdin="{}").out,
        once_prepared("subagent-start"),
        once_prepared("memory-read", **reading(planted)),
        once_prepared("prompt", prompt="What about the quokka deploy?"),
    ):
        assert_clean(said, "a hook")
        assert MASK in said


def test_the_library_shows_none_in_a_graph_a_callback_or_an_error(planted, vault):
    graph, asked = vault.graph(), []
    with pytest.raises(VaultkitError):
        vault.confirm(vault.decisions().proposals[0].id, approve=asked.append)
    with pytest.raises(VaultkitError) as refusal:
        vault.read("Twin")
    results = (graph.nodes(data=True), graph.edges(data=True), asked, refusal.value)
    for result in (*results, Vault.check_repo(os.curdir)):
        assert_clean(f"{result} {result!r}", "the library")
        assert MASK in repr(result)


def test_a_snippet_of_a_masked_note_still_shows_the_match(vault):
    filler = "Other words go here.\n" * 50
    write(vault.path, {"Long.md": f"{LEAK}\n{filler}The wombat 住在 here.\n{filler}"})
    assert vault.search("wombat")[0].snippet.startswith("The wombat 住在 here.")


def test_what_is_allowed_is_shown(desk, vault):
    marked = f"{LEAK} <!-- {ALLOW_MARKER} -->\n"
    settings = 'format = 1\nallow_secrets = ["Examples"]\n'
    desk.commit({"Marked.md": marked, "Examples/A.md": LEAK, "vaultkit.toml": settings})
    vault.init()
    assert [vault.read(note).text for note in ("Marked", "A")] == [marked, LEAK]
    assert [TOKEN in hit.snippet for hit in vault.search("deploy")] == [True, True]


def test_a_masked_text_warns_and_cannot_replace_a_fact(vault, shop):
    write(vault.path, {"Topic.md": LEAK})
    fact = write_fact(shop, "deploy", "The old text.")
    before, note = fact.read_bytes(), vault.read("Topic")
    assert note.text == f"Deploy with {MASK} today" and "Do not write" in note.warnings[0]

    with pytest.raises(VaultkitError) as refusal:
        vault.remember("Deploy", type="project", body=note.text, replaces="deploy", force=True)

    assert refusal.value.code == "masked-text" and fact.read_bytes() == before
    assert (vault.path / "Topic.md").read_text() == LEAK


def test_without_the_scanner_no_note_is_quoted_and_other_replies_say_so(desk, tmp_path):
    desk.commit({"Topic.md": LEAK})
    broken = write(tmp_path / "lib", {"kingfisher_sdk/__init__.py": "raise ImportError('bad CPU')"})
    env = {"PYTHONPATH": str(broken)}
    assert desk.cli("search", "deploy", "--json", env=env).json["error"]["code"] == "no-scanner"
    status = desk.cli("status", env=env)
    assert status.code == 0 and "no secret in this reply is masked" in status.err
