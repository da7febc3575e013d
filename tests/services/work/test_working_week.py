"""A working week on two machines. After set-up, only hooks and `clockout` move anything."""

import datetime
import json
import os
import time
import uuid
from contextlib import contextmanager

import pytest

from tests.content.memory.story import Agent
from tests.front.agents.waiting import eventually, is_syncing
from tests.services.work.scene import clone, commit
from tests.support import cli, git, make_computer, write

# Python loads this in each process, the hooks' workers too.
SITECUSTOMIZE = """
import os, sys, time
sys.modules["pytest"] = None  # or time_machine would spend a third of a second on importing it
import time_machine
time_machine.travel(time.time() + float(os.environ["CLOCK_AHEAD"])).start()
"""


class Clock:
    """The time that vaultkit, git and the projects' files see. It only goes forward."""

    def __init__(self, folder, monkeypatch):
        self.monkeypatch = monkeypatch
        monkeypatch.setenv("PYTHONPATH", str(write(folder, {"sitecustomize.py": SITECUSTOMIZE})))
        self.set(0)

    def set(self, day, hour=9):
        first = datetime.datetime.combine(datetime.date.today(), datetime.time(hour))
        self.ahead = (first + datetime.timedelta(day + 1)).timestamp() - time.time()
        self.wait(0)

    def wait(self, minutes):
        self.ahead += 60 * minutes
        self.now = int(time.time() + self.ahead)
        self.monkeypatch.setenv("CLOCK_AHEAD", str(self.ahead))
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            self.monkeypatch.setenv(name, f"{self.now} +0000")


class Conversation:
    def __init__(self, agent, clock):
        self.agent, self.clock, self.id = agent, clock, str(uuid.uuid4())
        self.folder = agent.project or agent.home
        self.env = agent.env | {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": self.id}
        self.brief = self.with_sync("session-start")
        if "Run `vaultkit brief` again" in self.brief:  # a busy machine pulls too slowly
            self.brief = self.run("brief")

    def run(self, *arguments, stdin=""):
        ran = cli(*arguments, cwd=self.folder, env=self.env, stdin=stdin)
        assert ran.code == 0, ran.err
        return ran.out

    def hook(self, name):
        event = {"session_id": self.id, "cwd": str(self.folder)}
        return self.run("hook", name, stdin=json.dumps(event))

    def with_sync(self, name):
        fetched = self.agent.root / ".git/vaultkit/fetched"
        os.utime(fetched, (0, 0))
        said = self.hook(name)
        with self.agent.active():
            eventually(lambda: fetched.stat().st_mtime and not is_syncing())
        return said

    def edit(self, files, message=None):
        self.clock.wait(20)
        if message:
            commit(self.folder, files, message)
        for name in files:
            os.utime(write(self.folder, {name: files[name]}) / name, (self.clock.now,) * 2)
        self.clock.wait(1)


@pytest.fixture
def clock(tmp_path, monkeypatch):
    return Clock(tmp_path / "clock", monkeypatch)


def test_no_work_question_or_fact_is_left_unseen(tmp_path, clock):
    @contextmanager
    def talking(agent, day, hour=9):
        clock.set(day, hour)
        conversation = Conversation(agent, clock)
        yield conversation
        conversation.with_sync("session-end")

    def at_terminal(agent, *arguments):
        return cli(*arguments, "--json", cwd=agent.home, env=agent.env)

    def held(agent):
        rows = at_terminal(agent, "overview").json["repositories"]
        counts = {(r["project"], r["machine"]): (r["unpushed"], r["uncommitted"]) for r in rows}
        return {key: count for key, count in counts.items() if any(count)}

    def set_up(name, user, folder):
        machine = Agent.on(make_computer(tmp_path, name, user))
        projects = [clone(machine, project, folder) for project in ("shop", "feeds")]
        for project in projects if name == "desk" else ():
            project.learn(port="It listens on 8000.\n")
        assert at_terminal(machine, "init", machine.root, "--all-memory", "--auto-sync").code == 0
        assert at_terminal(machine, "sync").code == 0
        return machine, *projects

    desk, shop, feeds = set_up("desk", "user", "code")
    laptop, their_shop, their_feeds = set_up("laptop", "user.long", "src")

    # Monday. The agent forgets to hand off, and its user leaves the desk without pushing.
    with talking(shop, day=1) as agent:
        agent.edit({"README.md": "The shop!\n"})
        assert agent.hook("stop") == ""
        agent.edit({"cart.py": "def total(): ...\n"}, "Add the cart")
        agent.edit({"tax.py": "RATE = 0\n"}, "Add tax")
        reminder = eventually(lambda: agent.hook("stop"))  # a late one asks after the next reply
        assert "dead ends" in json.loads(reminder)["reason"]
        assert agent.hook("stop") == ""
        agent.run(
            *("handoff", "Checkout", "--status", "Begun", "--next", "Create `refunds.py`"),
            *("--blockers", "none", "--ran", "pytest", "--body", "Rounding each line drifts."),
        )
        agent.edit({"draft.py": "pass\n"})
        shop.learn(cents="Prices are in cents.\n")
        agent.run(
            *("remember", "Sign commits", "--everywhere", "--type", "feedback"),
            *("--body", "Sign every commit with the work key."),
        )
    with talking(feeds, day=1, hour=22) as scheduled:
        clock.wait(30)
        assert "Sign every commit" in scheduled.brief
        scheduled.run("ask", "May I drop the old table?")

    # Tuesday, on the laptop.
    with talking(their_shop, day=2) as agent:
        assert "desk holds work on this project that is not here, as of 10 hours" in agent.brief
        assert "2 unpushed commits and 1 uncommitted file on main" in agent.brief
        assert "Rounding each line drifts." in agent.brief
        assert "Sign every commit" in agent.brief
        assert their_shop.facts()["cents"] == "Prices are in cents.\n"
    assert held(laptop) == {("shop", "desk"): (2, 1), ("feeds", "desk"): (0, 1)}
    (question,) = at_terminal(laptop, "overview").json["questions"]
    assert (question["text"], question["machine"]) == ("May I drop the old table?", "desk")
    answering = ("answer", question["id"], "After a backup", "--repo", question["repo"])
    assert at_terminal(laptop, *answering).code == 0

    # Wednesday, at the desk.
    with talking(feeds, day=3, hour=7) as scheduled:
        assert "After a backup" in scheduled.brief
        assert "After a backup" in (feeds.project / "ASK.md").read_text()
        scheduled.edit({"drop.sql": "DROP TABLE old;\n"}, "Drop the old table")
    clock.set(3, hour=18)
    rows = at_terminal(desk, "clockout", "--yes").json["repositories"]
    assert {row["path"].rpartition("/")[2] for row in rows if row["pushed"]} == {"shop", "feeds"}
    assert git(shop.project, "status", "--porcelain").split() == ["??", "draft.py"]

    # Thursday. The laptop's agent does the next step, and says nothing of it.
    with talking(their_shop, day=4) as agent:
        assert "commits on main that this checkout lacks" in agent.brief
        git(their_shop.project, "pull")
        assert "unpushed commit" not in agent.brief
        assert "1 uncommitted file on main" in agent.brief
        assert "Next: Create `refunds.py`" in agent.brief
        agent.edit({"refunds.py": "def refund(): ...\n"}, "Refund an order")
        their_shop.learn(refunds="A refund takes five days.\n")
    clock.set(4, hour=18)
    assert at_terminal(laptop, "clockout", "--yes").code == 0

    # Friday, at the desk.
    git(shop.project, "pull")
    with talking(shop, day=5) as agent:
        assert "holds work" not in agent.brief
        assert "Next: Create" not in agent.brief
        assert all(words in agent.brief for words in ("overtaken", "Refund an order", "close"))
        agent.edit({"draft.py": "print()\n"}, "Finish the draft")
    clock.set(5, hour=18)
    assert at_terminal(desk, "clockout", "--yes").code == 0

    # The next Monday, in the laptop's home folder.
    clock.set(8)
    brief = Conversation(laptop, clock).brief
    assert 'shop: "Checkout"' in brief
    assert "desk holds" not in brief
    for machine in (desk, laptop):
        assert held(machine) == {}
        assert at_terminal(machine, "overview").json["questions"] == []
    assert shop.facts() == their_shop.facts() != {}
    assert shop.facts().keys() == {"port", "cents", "refunds"}
    assert feeds.facts() == their_feeds.facts() != {}
