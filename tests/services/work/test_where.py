"""Each machine records how much work it holds, and the other one is told."""

import datetime
import json

import pytest

from tests.content.memory.story import Agent
from tests.content.memory.test_week import start
from tests.services.work.scene import clone, commit, stranded
from tests.support import git, remove_tree, write
from tests.tokens import fake_token
from vaultkit.core.git.info import repo_info
from vaultkit.core.git.runner import GitError
from vaultkit.core.git.work import read_work
from vaultkit.services.work import recording


@pytest.fixture
def shop(desk):
    shop = clone(Agent.on(desk), "shop")
    shop.learn(port="5432\n")
    shop.init(memory=[shop.project])
    shop.sync()
    return shop


@pytest.fixture
def other(shop, laptop):
    """The shop on the laptop, at another path."""
    other = clone(Agent.on(laptop), "shop", "src")
    other.init(all_memory=True)
    return other


def brief(agent, **options):
    agent.sync()
    return agent.do("brief", repo=agent.project, **options)


def counts(folder):
    return [
        (w.checkout.name, w.branch, w.unpushed, w.uncommitted) for w in read_work(repo_info(folder))
    ]


def test_what_counts_as_unpushed_and_uncommitted(desk):
    top = clone(Agent.on(desk), "shop").project
    for branch in ("pushed", "squashed", "aside"):
        git(top, "switch", "-c", branch, "origin/main")
        commit(top)
    git(top, "push", "origin", "pushed")
    git(top, "switch", "main")
    git(top, "merge", "--squash", "squashed")
    git(top, "commit", "-m", "Squash")
    git(top, "push")
    assert counts(top) == [("shop", "main", 0, 0), ("shop", "aside", 1, 0)]

    git(top, "merge", "--no-edit", "pushed")
    for name, *options in (("inner", "-b", "tax"), ("loose", "--detach"), ("gone", "--detach")):
        git(top, "worktree", "add", *options, top / ".trees" / name, "origin/main")
    commit(top / ".trees/loose")
    remove_tree(top / ".trees/gone")
    write(top / ".trees/inner", {"new/a.py": "", "new/b.py": "", ".DS_Store": "", "README.md": ""})
    assert counts(top) == [
        ("shop", "main", 2, 0),
        ("inner", "tax", 0, 3),
        ("loose", "", 1, 0),
        ("shop", "aside", 1, 0),
    ]


def test_a_bare_clone_is_unknown_until_it_tracks_its_remote(shop):
    bare = shop.home / "shop.git"
    git(shop.home, "clone", "--bare", shop.project, bare)
    git(bare, "worktree", "add", shop.home / "tree", "main")
    with pytest.raises(GitError, match="set-branches --add origin '\\*'"):
        counts(bare)
    git(bare, "remote", "set-branches", "--add", "origin", "*")
    git(bare, "fetch")
    assert counts(bare) == [("tree", "main", 0, 0)]


def test_both_machines_see_the_work_until_it_is_pushed(shop, other):
    commit(shop.project, {"refund_rules.py": "pass\n"}, "Confidential subject")
    commit(shop.project)
    write(shop.project, {"draft_plan.txt": "Confidential text\n"})
    shop.sync()
    told = brief(other)
    assert told.text.splitlines()[1].startswith(
        "Warning: desk holds work on this project that is not here, as of just now: "
        "2 unpushed commits and 1 uncommitted file on main."
    )
    assert "desk holds work" in told.warnings[0]
    assert "desk holds work" in other.do("brief", project="shop").text
    assert "on shop." in other.do("brief", repo=other.home / "src").text
    from_home = other.do("brief", repo=other.home).text
    assert "desk holds unpushed or uncommitted work, as of just now, on shop." in from_home
    assert "desk holds" not in other.do("brief", repo=clone(other, "blog").project).text
    assert "holds work" not in brief(shop).text
    assert stranded(shop) == stranded(other) == {("shop", "desk", "main"): (2, 1)}
    shown = other.run("overview").out
    assert "commits and 1 uncommitted file on main, in ~/code/shop on desk" in shown
    assert "no other machine sees); 1 on desk, as of just now." in shown
    row = other.run("overview", "--json").json["repositories"][0]
    assert {"project", "machine", "branch", "unpushed", "uncommitted", "seen"} <= row.keys()
    history = git(shop.remote, "log", "-p", "--all")
    assert not any(word in history for word in ("Confidential", "refund_rules", "draft_plan"))

    # A push by hand is believed as soon as a fetch proves it, before the desk has synced.
    git(shop.project, "push")
    git(other.project, "fetch")
    assert stranded(other) == {("shop", "desk", "main"): (0, 1)}
    assert "unpushed commit" not in brief(other).text
    (shop.project / "draft_plan.txt").unlink()
    shop.sync()
    assert "holds work" not in brief(other).text

    assert [agent.sync().changed for agent in (shop, other)] == [(), ()]


def test_only_accepted_projects_are_recorded(shop, other):
    diary, token = clone(shop, "diary"), fake_token()
    for agent in (shop, diary):
        commit(agent.project)
    git(shop.project, "switch", "-c", f"fix-{token}")
    second = clone(shop, "shop", "scratch")
    commit(second.project)
    shop.sync()
    other.sync()
    assert ("diary", "desk", "main") in stranded(shop)
    assert "3 here (1 not accepted, which no other machine sees)" in shop.run("overview").out
    history = git(shop.remote, "log", "-p", "--all")
    assert "diary" not in history
    assert token not in history
    theirs = {one.path for one in other.do("overview").repositories if not one.is_here}
    assert theirs == {"~/code/shop", "~/scratch/shop"}

    shop.init(no_memory=[shop.project])
    assert "work" not in json.loads(shop.pushed(shop.record_path))


def test_a_repository_that_cannot_be_read_keeps_its_last_state(shop, other):
    commit(shop.project)
    shop.sync()
    (shop.project / ".git/index").write_bytes(b"damaged")
    assert "Whether ~/code/shop holds unpushed work is unknown" in " ".join(shop.sync().warnings)
    assert "is unknown" in " ".join(shop.do("overview").warnings)
    assert shop.sync().changed == ()
    assert "1 unpushed commit on main" in brief(other).text

    (shop.project / ".git/index").unlink()
    moved = shop.project.rename(shop.home / "store")
    assert "is no longer there" in " ".join(shop.sync().warnings)
    assert "1 unpushed commit on main" in brief(other).text
    shop.opens(moved.name).sync()
    other.sync()
    assert [one.path for one in other.do("overview").repositories if not one.is_here] == ["~/store"]


def test_a_brief_says_that_pushed_work_is_not_fetched(shop, other):
    commit(shop.project)
    shop.do("ask", "Drop the table?", repo=shop.project)
    shop.do("log", "Ran", repo=shop.project)
    shop.do("clockout", yes=True)
    told = brief(other).text
    assert "desk has pushed or pulled commits on main that this checkout lacks" in told
    assert "holds work" not in told
    assert "checkout lacks" not in brief(shop).text
    git(other.project, "pull")
    assert "checkout lacks" not in other.do("brief", repo=other.project).text


def test_a_branch_that_git_cannot_count_is_not_called_pushed(shop, other):
    git(shop.project, "remote", "set-branches", "origin", "main")
    for agent in (shop, other):
        git(agent.project, "switch", "-c", "side")
    commit(shop.project)
    shop.sync()
    assert "has pushed" not in brief(other).text
    overview = other.do("overview")
    assert "Whether side is pushed in ~/code/shop on desk is unknown" in " ".join(overview.warnings)
    assert [one.unpushed for one in overview.repositories if not one.is_here] == [None]


def test_a_branch_that_is_kept_local_is_not_called_pushed(shop, other, monkeypatch):
    for agent in (shop, other):
        git(agent.project, "switch", "-c", "side")
    git(shop.project, "config", "branch.side.keepLocal", "true")
    commit(shop.project)
    fields = {"agent": "claude", "status": "Half done", "next": "Go on", "ran": "make"}
    shop.do("handoff", "Tax", blockers="none", repo=shop.project, **fields)
    later = recording.now() + datetime.timedelta(minutes=2)
    monkeypatch.setattr(recording, "now", lambda: later)
    for branch in ("side", "main"):
        git(shop.project, "switch", branch)
        shop.sync()
        told = brief(other).text
        assert "has pushed" not in told and "had pushed" not in told
        assert "it was unpushed on desk" in told and "holds work" not in told
        overview = other.do("overview")
        rows = [(r.branch, r.unpushed) for r in overview.repositories if not r.is_here]
        assert rows == [(branch, None if branch == "side" else 0)]
        assert "unknown" not in " ".join(overview.warnings)
    assert "side" not in shop.pushed(shop.record_path)


def test_a_start_that_pulls_records_the_work_afterwards(shop):
    shop.init(auto_sync=True)
    commit(shop.project)
    start(shop)
    assert json.loads(shop.pushed(shop.record_path))["work"][0]["unpushed"] == 1


def test_an_unpushed_record_of_a_project_that_was_excluded_since_stays(shop):
    git(shop.project, "switch", "-c", "layoffs")
    shop.sync(push=False)
    assert "of an excluded project" in " ".join(shop.init(no_memory=[shop.project]).warnings)
    assert "layoffs" not in git(shop.remote, "log", "-p", "--all")


def test_an_old_side_branch_is_only_mentioned(shop, other, monkeypatch):
    git(shop.project, "switch", "-c", "experiment")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", "2020-01-01T12:00:00Z")
        commit(shop.project)
    git(shop.project, "switch", "main")
    shop.sync()
    told = brief(other)
    assert "desk also has unpushed commits on experiment" in told.text
    assert "holds work" not in told.text
    assert stranded(other) == {("shop", "desk", "experiment"): (1, 0)}


def test_a_project_without_memory_is_recorded_under_the_machines_present_name(desk, laptop):
    shop, other = (clone(Agent.on(computer), "shop") for computer in (desk, laptop))
    shop.init(memory=[shop.project])
    commit(shop.project)
    shop.sync()
    shop.init(name="studio")
    other.init(memory=[other.project])
    other.sync()
    assert stranded(other) == {("shop", "studio", "main"): (1, 0)}
    other.init(retire="studio")
    assert stranded(other) == {}


@pytest.mark.parametrize(
    "change", [{"work": [{"unpushed": "2"}]}, {"work_seen": "soon"}, {"work": []}]
)
def test_a_damaged_or_older_record_makes_the_work_unknown(shop, laptop, change):
    shop.sync()
    laptop.git("pull")
    record = json.loads(laptop.read(shop.record_path))
    laptop.commit({shop.record_path: json.dumps(record | change)})
    assert "The work on desk is unknown" in " ".join(laptop.do("overview").warnings)
