"""`review --agent`, with a small program in the client's place."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.content.handoffs.scene import commit, make_project
from tests.services.reviewer.conftest import is_gone, wait_until
from tests.support import COMMAND, Ran, git, snapshot, write
from tests.tokens import fake_token
from vaultkit import Vault, VaultkitError
from vaultkit.content.memory.claude.locate import memory_folder
from vaultkit.front.cli.main import run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
FACT = "---\nname: net\ndescription: The client\ntype: project\n---\nIt retries three times.\n"


def project(folder, parts):
    """A project whose instructions have that many sections, of two lines each."""
    text = "".join(f"# Part {n}\nJob {n} retries five times.\n" for n in range(1, parts + 1))
    commit(make_project(folder), {"net.py": "MAX_RETRIES = 5\n", "AGENTS.md": text})
    return folder


@pytest.fixture
def review(capsys):
    def review(*args, agent="claude"):
        code = run(["review", "--agent", agent, *map(str, args)])
        return Ran(code, *capsys.readouterr())

    return review


def test_every_project_is_reviewed_and_pushed_once_and_only_apply_corrects(
    home, desk, client, review, monkeypatch
):
    shop, blog, token = project(home / "shop", 1), project(home / "blog", 1), fake_token()
    fact = write(memory_folder(shop), {"net.md": FACT}) / "net.md"
    write(memory_folder(blog), {"net.md": FACT.replace("three", "five")})
    write(memory_folder(home), {"tea.md": f"Ana likes tea.\ntoken: {token}\n"})
    write(memory_folder(home), {"shop.md": "In ~/shop, a job retries five times.\n"})
    Vault.init(desk.root, memory=[shop, blog])
    monkeypatch.setenv("CLAUDECODE", "1")
    assert len(Vault(desk.root).review().passages) == 6  # like `check`, this notes the lines' ages
    before, start = snapshot(home), git(desk.remote, "rev-parse", "HEAD")

    rehearsed = review("--dry-run", "--apply")

    assert "would be sent 6 passages" in rehearsed.out
    assert not client.calls and snapshot(home) == before

    ran = review("--json")

    assert (ran.code, ran.json["accepted"], ran.json["corrected"]) == (0, 5, [])
    counts = {"verified": 4, "due": 0, "false": 1, "unreviewed": 0, "uncheckable": 1}
    assert ran.json["coverage"] == counts and fact.read_text() == FACT
    spent = {"cost_usd": 0.75, "turns": 9, "input_tokens": 300, "output_tokens": 30}
    assert ran.json["spent"] == spent and "3 passages of ~/shop" in ran.err
    steps = [json.loads(line)["progress"] for line in ran.err.splitlines()]
    assert [step["spent"].get("cost_usd") for step in steps] == [None, 0.25, 0.5, 0.75]
    assert [steps[-1][key] for key in ("done", "total", "accepted", "rejected")] == [6, 6, 5, 0]
    *in_projects, last = client.calls
    assert {call["cwd"] for call in in_projects} == {str(shop), str(blog)}
    assert "Ana likes tea" in last["prompt"] and not Path(last["cwd"]).exists()
    assert token not in str(client.calls) and last["session"] is None
    assert git(desk.remote, "rev-list", "--count", f"{start}..") == "1"

    applied = review("--apply")

    assert applied.code == 0 and "+ retries five times" in applied.out and len(client.calls) == 3
    assert fact.read_text() == FACT.replace("three", "five")
    assert git(desk.remote, "rev-list", "--count", f"{start}..") == "2"


def test_a_forged_proof_is_given_back_once_and_verifies_nothing(home, client, review):
    shop = project(home / "shop", 1)
    client.plans("forge")

    ran = review("--repo", shop, "--json", agent="codex")

    assert (ran.code, ran.json["accepted"], ran.json["coverage"]["unreviewed"]) == (1, 0, 1)
    assert ran.json["spent"] == {"input_tokens": 200, "output_tokens": 20}
    assert client.calls[1]["rejected"] == ran.json["rejected"] != []

    client.plans("forge", "honest")
    ran = review("--repo", shop)

    assert ran.code == 0 and "1 claim accepted, 0 rejected" in ran.out and "$0.50" in ran.out
    assert "[0/1] Asking again about 1 passage.\n[1/1] " in ran.err


def test_a_verdict_counts_only_for_a_text_that_was_sent(home, client):
    shop = project(home / "shop", 3)
    client.plans("stray")

    result = Vault.review_repo(shop, agent="claude", limit=1)

    assert (result.coverage["verified"], result.waiting) == (1, 2)
    assert "not sent" in result.rejected[0].why

    client.plans("edit")  # which changes the first part, and so moves the others
    result = Vault.review_repo(shop, "AGENTS.md", agent="claude")

    assert client.lines_sent == [[3, 5, 1]] and "has changed" in result.rejected[0].why
    assert (result.coverage["verified"], result.coverage["due"]) == (2, 1)


def test_what_a_project_imports_or_links_to_is_sent_only_if_it_is_its_own_markdown(home, client):
    shop = project(home / "shop", 1)
    write(shop, {"CLAUDE.md": "@.env\n@~/diary.md\n@docs/net.md\n", ".env": "PRIVATE=1\n"})
    write(shop, {"docs/net.md": "It retries five times.\n"})
    write(home, {"diary.md": "PRIVATE\n", "letter.md": "PRIVATE\n"})
    (shop / "CLAUDE.local.md").symlink_to(home / "letter.md")

    result = Vault.review_repo(shop, agent="codex")

    assert result.coverage["verified"] == 2 and "PRIVATE" not in str(client.calls)
    assert any("~/diary.md was not sent" in warning for warning in result.warnings)
    listed = Vault.review_repo(shop)
    assert len(listed.passages) == 3 and "PRIVATE" not in str(listed)


@pytest.mark.parametrize(
    ("agent", "step", "calls", "why"),
    [
        ("claude", "logged-out", 1, "claude auth login"),
        ("codex", "logged-out", 1, "codex login"),
        ("codex", "no-node", 1, "set PATH in the crontab"),
        ("claude", "flood", 1, "printed over"),
        ("claude", "ramble", 3, "gave no verdicts. It said: All is well."),
        ("codex", "ramble", 3, "gave no verdicts"),
        ("claude", "silent", 6, "without a full verdict"),
    ],
)
def test_a_client_that_fails_verifies_nothing_and_is_soon_left_alone(
    home, client, review, agent, step, calls, why
):
    client.plans(step)

    ran = review("--repo", project(home / "shop", 20), "--json", agent=agent)

    assert (ran.code, ran.json["coverage"]["unreviewed"], len(client.calls)) == (3, 20, calls)
    assert why in ran.json["warnings"][0]


def test_passages_that_keep_failing_go_last_and_then_alone(home, client):
    shop = project(home / "shop", 4)
    client.plans("ramble", "honest", "ramble", "honest")

    for _ in range(4):
        result = Vault.review_repo(shop, agent="claude", limit=2)

    assert client.lines_sent == [[1, 3], [5, 7], [1, 3], [1], [3]] and result.waiting == 0


def test_a_hung_client_is_stopped_with_its_children(home, client, review):
    client.plans("hang")

    ran = review("--repo", project(home / "shop", 6), "--timeout", "1.5")

    assert ran.code == 3 and "no answer in 1.5 s" in ran.err and "6 that nobody" in ran.out
    (call,) = client.calls
    wait_until(lambda: is_gone(call["child"]))


def test_a_second_run_pays_for_nothing_twice_and_a_killed_one_resumes(home, client, review):
    shop = project(home / "shop", 6)
    client.plans("honest", "hang", "honest")
    with subprocess.Popen([*COMMAND, "review", "--repo", shop, "--agent", "claude"]) as first:
        try:
            wait_until(lambda: len(client.calls) == 2)
            second = review("--repo", shop)
        finally:
            first.terminate()

    assert second.code == 3 and "another review" in second.err
    assert first.returncode == 128 + signal.SIGTERM
    wait_until(lambda: is_gone(client.calls[1]["child"]))
    assert "6 passages: 6 verified" in review("--repo", shop).out
    assert client.lines_sent == [[1, 3, 5, 7, 9], [11], [11]]


def test_what_cannot_work_is_refused_before_anything_is_spent(home, client, monkeypatch):
    shop = project(home / "shop", 1)
    for options in ({"agent": "gemini"}, {"apply": True}, {"agent": "codex", "timeout": 0}):
        with pytest.raises(VaultkitError) as refusal:
            Vault.review_repo(shop, **options)
        assert refusal.value.code == "usage"

    plain = write(home / "plain", {"AGENTS.md": "It retries five times.\n"})
    assert "git repository" in Vault.review_repo(plain, agent="claude").warnings[0]

    monkeypatch.setenv("GIT_PYTHON_GIT_EXECUTABLE", shutil.which("git"))
    monkeypatch.setenv("PATH", str(plain))
    with pytest.raises(VaultkitError, match=r"`claude` was not found on PATH.*crontab"):
        Vault.review_repo(shop, agent="claude")
    assert not client.calls
