"""What is said of a copy that a person has changed, before the agent has that change."""

import pytest

from tests.content.memory.story import Agent
from tests.services.checks.staleness.scene import Project
from tests.services.checks.verification.scene import NET, WAITS, false
from tests.support import write

FOLDER = "04-Memory/claude-memory/code-shop"
COPY = f"{FOLDER}/fact.md"
FACT = "Ask Ann.\n\nAsk Bob.\n\nIt retries three times, and waits 30 seconds.\n"


@pytest.fixture
def agent(desk):
    with desk.active():
        shop = Project.create(desk.home / "code/shop", {"src/net.py": NET})
        shop.remember(50, {"fact.md": FACT, "MEMORY.md": "- [Fact](fact.md)\n"})
    desk.do("init", memory=[shop.root])
    desk.do("sync")
    return Agent.on(desk).working_in("code/shop")


def test_no_unseen_line_is_vouched_for_and_a_clash_awaits_the_agent(agent):
    write(agent.memory, {"fact.md": (theirs := FACT.replace("30", "50"))})
    for copy in (FACT, FACT.replace("Ann", "Eve")):
        write(agent.root, {COPY: copy})
        ran = agent.run("recheck", COPY, "--verified", "read it")
        assert ran.code == 2 and "vaultkit sync" in ran.err
        assert (agent.read(COPY), agent.loads("fact")) == (copy, theirs)

    write(agent.root, {COPY: FACT.replace("30", "40")})
    (item,), status = agent.findings(), agent.do("status")
    assert item.code == "memory-behind" and "keep both" in item.message
    assert (status.undelivered, status.outdated) == ((COPY,), ())
    agent.answer(item.fix, "sync")
    assert agent.told() == [("mirror-conflict", "fact.md")]


def test_a_claim_stays_false_while_the_agent_loads_its_words(agent):
    def false_words(**options):
        return [item.target for item in agent.do("check", only="false-claim", **options)]

    agent.do("recheck", verdicts=[{"note": COPY, "claims": [false()]}])
    write(agent.root, {COPY: FACT.replace("three", "five")})
    for _ in range(2):
        result = agent.do("recheck", verdicts=[{"note": COPY, "claims": [WAITS]}])
        assert [one.state for one in result.states] == ["verified"]
        assert (false_words(repo=agent.project), false_words()) == ([false()["says"]], [])

    agent.sync(include=[COPY], give=True)
    assert agent.do("check", repo=agent.project).coverage["verified"] == 1
    assert WAITS["says"] in agent.git("grep", "says", "origin/main", "--", f"{FOLDER}/.receipts")


def test_an_uncommitted_rename_or_deletion_is_the_persons_own(agent):
    (agent.root / COPY).rename(renamed := agent.root / FOLDER / "people.md")
    (item,) = agent.findings("mirror-missing")
    assert "renamed to people.md in this checkout" in item.message and "--give" in item.command
    assert agent.do("status").undelivered == (COPY,)

    renamed.unlink()
    result = agent.do("check", only="mirror-missing", notes=True)
    (item,) = result
    assert "not committed" in item.message and item.command == ("sync",)
    assert [note.is_fact for note in result.notes if note.path == item.path] == [True]
    assert agent.answer(item.fix, "prune").code == 0 and agent.loads("fact") is None
