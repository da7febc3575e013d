"""Questions and answers pass between two machines, and only those that may."""

import datetime
import json
import re
import shlex

import pytest

from tests.content.memory.story import MIRROR, Agent
from tests.services.work.scene import clone, commit
from tests.support import git, write
from tests.tokens import fake_token
from vaultkit import VaultkitError

FOLDER = f"{MIRROR}/code-feeds/.questions"


@pytest.fixture
def asker(desk):
    feeds = clone(Agent.on(desk), "feeds")
    feeds.learn(port="5432\n")
    feeds.init(memory=[feeds.project])
    feeds.do("sync")
    return feeds


@pytest.fixture
def other(asker, laptop):
    """The project on the laptop, at another path."""
    feeds = clone(Agent.on(laptop), "feeds", "src")
    feeds.init(all_memory=True)
    return feeds


def ask(agent, text, folder=""):
    return agent.do("ask", text, repo=agent.project / folder).id


def listed(agent):
    return {one.text: one for one in agent.do("overview").questions}


def answer(agent, question, text):
    return agent.do("answer", question.id, text, repo=question.repo)


def brief(agent, folder=""):
    return agent.do("brief", repo=agent.project / folder).text


def sync(*agents):
    return [agent.do("sync") for agent in agents][-1]


def stored(agent):
    return [path for path in agent.pushed_files() if "/.questions/" in path]


def history(agent):
    return git(agent.remote, "log", "-p", "--all")


def test_each_answer_reaches_its_own_question_and_then_all_leave_the_vault(
    asker, other, monkeypatch
):
    write(asker.project, {"night/AGENT.md": "Run at night."})
    git(asker.project, "worktree", "add", "../side")
    questions = {"Drop the table?": "", "Prune logs?": "night", "Rebase?": "../side"}
    assert [ask(asker, text, folder) for text, folder in questions.items()] == ["Q1"] * 3
    assert ask(other, "Renew?") == "Q1"
    sync(asker, other)
    seen = listed(other)
    machines = dict.fromkeys(questions, "desk") | {"Renew?": "laptop"}
    assert {text: one.machine for text, one in seen.items()} == machines
    assert re.search(r"ASK.md on desk, open.*in night/\): Prune logs\?", brief(other), re.S)
    with pytest.raises(VaultkitError, match=rf"{seen['Rebase?'].id} \(on desk\): Rebase") as error:
        other.do("answer", "Q1", "Yes", repo=other.project)
    assert error.value.code == "ambiguous-question"

    with monkeypatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        assert answer(other, seen["Drop the table?"], "No\n## Q9\nAnswer: é").finished
    answer(other, seen["Prune logs?"], "Weekly")
    answer(other, seen["Rebase?"], "Merge")
    assert list(listed(other)) == ["Renew?"]
    assert "Answer" not in (other.project / "ASK.md").read_text()
    # The desk answers too, before it has heard of the laptop's answer.
    asker.do("answer", "Q1", "Daily", repo=asker.project / "night")
    before = (asker.project / "ASK.md").read_bytes()
    asker.git("pull")
    asker.do("sync", dry_run=True)
    assert (asker.project / "ASK.md").read_bytes() == before

    sync(asker)
    assert "Drop the table?\n>   Answer" in brief(asker)
    assert (
        (asker.project / "ASK.md")
        .read_text("utf-8")
        .endswith(", from laptop):\n> (Relayed by Claude Code)\n> No\n> ## Q9\n> Answer: é\n")
    )
    assert re.search(r"Daily\n.*Weekly", brief(asker, "night"))
    assert (asker.project / "../side/ASK.md").read_text().endswith("> Merge\n")
    assert list(listed(asker)) == ["Renew?"]
    other.do("answer", seen["Renew?"].id, "Yes", repo=other.project)
    sync(other, asker)
    assert (stored(asker), listed(asker)) == ([], {})
    assert sync(asker).commit is None


def test_what_is_sent_does_not_depend_on_the_working_folder(asker, other, monkeypatch):
    git(asker.project, "worktree", "add", "../side")
    write(asker.project, {"../side/ASK.md": "- Rebase?\n"})
    for name in ("briefed", "synced", "viewed"):
        write(asker.project / name, {"AGENT.md": "Run.", "ASK.md": f"- Was it {name}?\n"})
    brief(asker, "briefed")
    for name, command in (("viewed", "overview"), ("synced", "sync")):
        monkeypatch.chdir(asker.project / name)
        asker.do(command)
    monkeypatch.chdir(asker.home)
    assert sync(asker).commit is None
    sync(other)
    assert len(listed(asker)) == len(listed(other)) == 4
    monkeypatch.chdir(other.project)
    assert "(on desk): Rebase?" in other.run("status").out


def test_a_committed_question_is_one_question(asker, other):
    commit(asker.project, {"ASK.md": "- [ ] Renew?\n\n## 2026-06-07 - Drop the old backup?\n"})
    git(asker.project, "push")
    git(other.project, "pull")
    sync(asker, other)
    assert sync(other).commit is None
    assert len(other.do("overview").questions) == 2

    answer(other, listed(other)["Drop the old backup?"], "Keep it")
    file = asker.project / "ASK.md"
    file.write_text(file.read_text().replace("Renew?\n", "Renew?\n  Answer: by hand\n"))
    sync(asker, other)
    for agent in (asker, other):
        text = (agent.project / "ASK.md").read_text()
        assert (text.count("Keep it"), text.count("by hand"), listed(agent)) == (1, 1, {})

    # A machine that is renamed or retired leaves no file behind.
    assert f"{FOLDER}/desk.json" in stored(asker)
    ask(asker, "Drop the table?")
    asker.init(name="study")
    assert stored(asker) == [f"{FOLDER}/{name}.json" for name in ("laptop", "study")]
    sync(other)
    other.init(retire="study")
    assert f"{FOLDER}/study.json" not in stored(other)


def test_the_printed_command_works_with_no_checkout_no_consent_and_no_network(asker, laptop):
    laptop = Agent.on(laptop)
    ask(asker, "Drop the table?")
    sync(asker, laptop)
    assert "Drop the table?" in laptop.do("brief", project="feeds").text
    printed = re.search(r"\(on desk\) Drop.*→ vaultkit (.*)", laptop.run("overview").out)[1]
    assert printed == "answer Q1 TEXT --repo '~/code/feeds'"
    assert laptop.run(*shlex.split(printed), "--dry-run").code == 0
    assert list(listed(laptop)) == ["Drop the table?"]
    away = laptop.remote.rename(laptop.remote.with_name("away"))
    assert laptop.run(*shlex.split(printed)).code == 3
    away.rename(laptop.remote)
    assert not (laptop.home / "code").exists()

    # The agent has reworded its question, so the answer is shown and is not written below it.
    write(asker.project, {"ASK.md": "## Q1\nDrop the database?\n"})
    sync(laptop, asker)
    assert "TEXT" not in (asker.project / "ASK.md").read_text()
    assert re.search(r"no longer has.*\n+.*Drop the table\?\n.*: TEXT", brief(asker))


def test_a_project_with_no_memory_is_known_at_another_path(desk, laptop):
    asker, other = clone(Agent.on(desk), "feeds"), clone(Agent.on(laptop), "feeds", "src")
    asker.init(memory=[asker.project])
    ask(asker, "Drop the table?")
    sync(asker, other)
    assert "Drop the table?" in brief(other)


def test_what_is_private_stays(asker):
    token, stranger = fake_token(), clone(asker, "diary")
    ask(stranger, "Not accepted?")
    write(asker.project, {"ASK.md": f"## Q1\nUse {token}?\n## Q2\nHarmless?\n"})
    write(asker.project, {".gitattributes": "locked/* filter=crypt\n", "locked/AGENT.md": "."})
    ask(asker, "Encrypted?", "locked")
    write(asker.project, {"linked/AGENT.md": "."})
    ask(asker, "Replaced?", "linked")
    (asker.project / "linked/ASK.md").unlink()
    (asker.project / "linked/ASK.md").symlink_to(stranger.project / "ASK.md")
    result = sync(asker)
    assert result.finished
    assert re.search(r"Q1 in ~/code/feeds/ASK.md holds a secret", " ".join(result.warnings))
    assert "a git filter" in " ".join(result.warnings)
    assert "Harmless?" in history(asker)
    assert not re.search(f"{token}|Not accepted|Encrypted", history(asker))

    ask(asker, "Too late?")
    asker.do("sync", push=False)
    asker.init(no_memory=[asker.project])
    assert "of an excluded project" in " ".join(sync(asker).warnings)
    assert "Too late" not in history(asker)


def test_questions_are_stored_no_more_openly_than_memory(asker):
    asker.commit({".gitattributes": f"{MIRROR}/**/*.md filter=crypt\n"})
    asker.git("config", "filter.crypt.clean", "cat")
    ask(asker, "Plain?")
    assert "is stored through a git filter" in " ".join(sync(asker).warnings)
    assert stored(asker) == []


def test_another_machines_file_is_only_data(asker):
    ask(asker, "Drop the table?")
    sync(asker)
    [question] = json.loads(asker.pushed(f"{FOLDER}/desk.json"))["asked"]

    def file(format=1, **changes):
        today = str(datetime.date.today())
        reply = {"question": question | changes, "text": "Yes", "date": today, "to": ["desk"]}
        return json.dumps({"format": format, "asked": [], "replies": [reply], "received": []})

    files = {
        "newer": file(format=2),
        "broken": file(id="Q1; rm"),
        "misled": file(key="0" * 16, folder="../.."),
    }
    asker.commit({f"{FOLDER}/{name}.json": text for name, text in files.items()})
    warnings = " ".join(sync(asker).warnings)
    assert "broken.json is damaged" in warnings and "pgrade" in warnings
    assert [path.parent for path in asker.home.rglob("ASK.md")] == [asker.project]
    assert list(listed(asker)) == ["Drop the table?"]
