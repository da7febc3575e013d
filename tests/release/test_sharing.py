"""The release and the current code share a vault, since nobody upgrades two computers at once."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass

import pytest

from tests.support import Computer, git, write

RELEASE_PYTHON = os.environ.get("RELEASE_PYTHON")
pytestmark = pytest.mark.skipif(not RELEASE_PYTHON, reason="`make test-release` runs these")
FACT = "---\nname: {0}\ndescription: About {0}\ntype: user\n---\n{1}\n"


@dataclass
class Peer:
    """A computer, and the Python whose vaultkit it runs."""

    computer: Computer
    python: str

    @property
    def shop(self):
        return self.computer.home / "code/shop"

    def run(self, *args, code=0):
        done = subprocess.run(
            [self.python, "-m", "vaultkit", *map(str, args), "--json"],
            cwd=self.computer.home,
            env=os.environ | self.computer.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        assert done.returncode == code, done
        return json.loads(done.stdout)

    def memory(self, project=None):
        name = re.sub("[^A-Za-z0-9]", "-", str(project or self.computer.home))
        return self.computer.home / ".claude/projects" / name / "memory"

    def learn(self, name, text, project=None):
        """Write a fact as an agent does."""
        index = self.memory(project) / "MEMORY.md"
        lines = index.read_text() if index.exists() else ""
        if f"({name}.md)" not in lines:
            lines += f"- [{name}]({name}.md)\n"
        write(index.parent, {"MEMORY.md": lines, f"{name}.md": FACT.format(name, text)})

    def knows(self, name, project=None):
        """Return the text of a fact that the agent has and its index lists, or else None."""
        fact = self.memory(project) / f"{name}.md"
        assert fact.exists() == (fact.name in (fact.parent / "MEMORY.md").read_text())
        return fact.read_text().splitlines()[-1] if fact.exists() else None


@pytest.fixture(params=["the release goes first", "the current code goes first"])
def peers(request, desk, laptop):
    pythons = [RELEASE_PYTHON, sys.executable]
    if "current" in request.param:
        pythons.reverse()
    peers = Peer(desk, pythons[0]), Peer(laptop, pythons[1])
    for peer in peers:
        git(peer.computer.home, "init", peer.shop)
        git(peer.shop, "remote", "add", "origin", "git@example.invalid:acme/shop.git")
        git(peer.shop, "commit", "--allow-empty", "-m", "Start")
        peer.learn(f"{peer.computer.name}_habit", "Works early.")
        peer.learn(f"{peer.computer.name}_layout", "Uses tabs.", peer.shop)
        peer.computer.git("pull")
        peer.run("init", peer.computer.root, "--memory", "~", "--memory", peer.shop)
        peer.run("sync")
    return peers


def assert_settled(*peers):
    """Both have caught up, see nothing wrong, and stop committing."""
    for peer in (*peers, *peers):
        peer.run("restore")
    for peer in peers:
        reply = peer.run("sync")
        assert (reply["commit"], reply["warnings"]) == (None, [])
        assert peer.run("check")["warnings"] == []


def test_sessions_that_were_written_offline_are_all_linked(peers):
    first, second = peers
    for peer in peers:
        peer.run("update", "Same title", "--body", f"By {peer.computer.name}.", "--no-push")
    for peer in (first, second, first):
        peer.run("sync")
    for peer in peers:
        notes = list((peer.computer.root / "05-Sessions").glob("*same-title*"))
        assert {note.read_text().splitlines()[-1] for note in notes} == {"By desk.", "By laptop."}
        assert all(f"[[{note.stem}]]" in peer.computer.read("Index.md") for note in notes)
    assert_settled(*peers)


def test_a_fact_is_shared_corrected_and_pruned(peers):
    first, second = peers
    first.learn("tea", "Green.")
    first.learn("port", "8080.", first.shop)
    first.run("sync")
    second.run("restore")
    assert (second.knows("tea"), second.knows("port", second.shop)) == ("Green.", "8080.")

    second.learn("tea", "Black.")
    second.learn("port", "9090.", second.shop)
    second.run("sync")
    first.run("restore")
    assert (first.knows("tea"), first.knows("port", first.shop)) == ("Black.", "9090.")

    first.run("prune", "tea", "--reason", "Coffee now")
    second.run("restore")
    assert (first.knows("tea"), second.knows("tea")) == (None, None)
    assert "Black." in second.computer.read("_archive/04-Memory/claude-memory/tea.md")
    assert_settled(*peers)


def test_a_conflict_that_one_finds_is_resolved_by_the_other(peers):
    first, second = peers
    first.learn("tea", "Green.")
    first.run("sync")
    second.learn("tea", "Black.")
    second.run("sync")
    first.run("sync")
    assert first.run("check", "--only", "mirror-conflict", code=1)["findings"]
    first.run("resolve", "tea", "--keep", "laptop")
    assert_settled(second, first)
    assert (first.knows("tea"), second.knows("tea")) == ("Black.", "Black.")


def test_a_handoff_and_a_decision_reach_the_others_brief(peers):
    first, second = peers
    fields = ("--agent=claude", "--status=Half done", "--blockers=none", "--ran=make")
    first.run("handoff", "Fix tax", "--repo", first.shop, "--next", "Round once", *fields)
    reasons = ("--why", "Floats drift", "--consequence", "Whole amounts")
    proposal = first.run("decide", "Use cents", "--project", "shop", *reasons)
    second.run("sync")
    second.run("confirm", proposal["id"], "--yes")
    first.run("sync")
    for peer in peers:
        brief = peer.run("brief", "--repo", peer.shop)["text"]
        assert "Round once" in brief and "Use cents" in brief


def test_a_machine_is_upgraded_or_goes_back_between_two_corrections(peers):
    first, second = peers
    first.learn("tea", "Green.")
    first.run("sync")
    first.python = second.python
    first.learn("tea", "Black.")
    first.run("sync")
    assert_settled(*peers)
    assert (first.knows("tea"), second.knows("tea")) == ("Black.", "Black.")
