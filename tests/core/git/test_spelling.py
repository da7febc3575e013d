"""Where the disk ignores letter case or Unicode form, git's spelling is the one that is used."""

import unicodedata

import pytest

from tests.content.memory.story import MIRROR, SETTINGS, Agent
from tests.core.git.scene import DAY, assert_delivered, path_of, update
from tests.core.git.test_two_machines import settle
from tests.support import git, write

CAFE = "05-Sessions/2026-07-03-caf\u00e9.md"
CAFE_ON_DISK = unicodedata.normalize("NFD", CAFE)


@pytest.fixture
def macs(desk, laptop):
    """Both clones are set as on a Mac, whichever disk they are on."""
    for computer in (desk, laptop):
        computer.git("config", "core.ignorecase", "true")


def rename(computer, old, new):
    (computer.root / old).rename(computer.root / "between").rename(computer.root / new)


@pytest.mark.parametrize("is_run_on_a_mac", [True, pytest.param(False, id="pushed by another git")])
def test_two_notes_that_differ_only_in_case(desk, laptop, macs, is_run_on_a_mac):
    desk.commit({"Ideas.md": "desk\n"}, push=True)
    if is_run_on_a_mac:
        laptop.write({"ideas.md": "laptop\n"})
        result = laptop.do("sync", all=True)
    else:
        write(laptop.home, {"text": "laptop\n"})
        blob = laptop.git("hash-object", "-w", laptop.home / "text")
        laptop.git("fetch")
        laptop.git("read-tree", "origin/main")
        laptop.git("update-index", "--add", "--cacheinfo", f"100644,{blob},ideas.md")
        both = laptop.git(
            "commit-tree", "-m", "Both", "-p", "origin/main", laptop.git("write-tree")
        )
        laptop.git("push", "origin", f"{both}:main")
        laptop.git("reset")
        result = desk.do("sync")
    assert result.finished and "ideas.md is now ideas-2.md" in result.warnings[0]
    settle(desk, laptop)
    assert (desk.read("Ideas.md"), desk.read("ideas-2.md")) == ("desk\n", "laptop\n")
    assert "ideas.md" not in desk.pushed_files() and laptop.git("status", "--porcelain") == ""


def test_two_facts_that_differ_only_in_case(desk, laptop, macs):
    desk.commit(SETTINGS, push=True)
    laptop.git("pull")
    desk, laptop = Agent.on(desk), Agent.on(laptop)
    desk.accept()
    laptop.accept()
    laptop.learn(tea="black\n")
    laptop.sync(push=False)
    desk.learn(Tea="green\n")
    desk.sync()
    result = laptop.sync()
    assert result.pushed and f"tea.md is now {MIRROR}/tea-2.md" in " ".join(result.warnings)
    for agent in (laptop, desk, laptop):
        agent.sync()
        assert (agent.copy("Tea"), agent.copy("tea-2")) == ("green\n", "black\n")
        assert agent.git("status", "--porcelain") == ""
    assert f"{MIRROR}/tea.md" not in desk.pushed_files()
    entries = desk.pushed(f"{MIRROR}/MEMORY.md")
    assert "(Tea.md) — about Tea" in entries and "(tea-2.md) — about tea" in entries

    assert laptop.do("restore").finished and laptop.sync().finished and desk.sync().finished
    assert (laptop.loads("Tea"), laptop.loads("tea-2")) == ("green\n", "black\n")
    assert (desk.copy("Tea"), desk.copy("tea-2")) == ("green\n", "black\n")


def test_one_text_under_two_spellings_and_two_spellings_of_a_folder(desk, laptop, macs):
    desk.commit({"Plans/Same.md": "same\n"}, push=True)
    laptop.commit({"plans/same.md": "same\n", "plans/other.md": "other\n"})
    settle(laptop, desk)
    plans = [path for path in desk.pushed_files() if path.lower().startswith("plans")]
    assert plans == ["Plans/Same.md", "Plans/other.md"]


def test_a_rename_of_the_index_that_changes_only_its_case(desk, laptop, macs):
    update(laptop, push=False)
    desk.git("mv", "Index.md", "index.md")
    desk.commit({})
    update(desk, "other")
    settle(laptop, desk)
    assert "Index.md" not in desk.pushed_files() and desk.pushed("index.md").count(DAY) == 2


@pytest.mark.needs("ignores_case")
def test_an_index_and_a_folder_that_the_disk_spells_otherwise(desk):
    rename(desk, "Index.md", "index.md")
    rename(desk, "05-Sessions", "05-sessions")
    desk.write({"05-sessions/2026-02-01-loose.md": "# Loose\n"})
    assert desk.do("link").finished
    assert update(desk).note == path_of("note")
    assert update(desk).changed == ()
    assert_delivered(desk)
    assert {path.split("/")[0] for path in desk.pushed_files()} == {
        "05-Sessions",
        "Index.md",
        "Topic.md",
    }
    assert desk.read("Index.md").count("loose") == 1 and desk.git("status", "--porcelain") == ""


@pytest.mark.needs("ignores_case")
def test_an_include_that_is_typed_in_another_case(desk):
    desk.write({"Topic.md": "changed\n", "todo.md": "new\n"})
    assert desk.do("sync", include=["TOPIC.md", "Todo.md"]).included == ("Topic.md", "todo.md")
    assert (desk.pushed("Topic.md"), desk.pushed("todo.md")) == ("changed", "new")


@pytest.mark.needs("ignores_case")
def test_twins_that_git_has_already_do_not_overwrite_each_other(desk):
    blob = desk.git("rev-parse", "HEAD:Index.md")
    desk.git("update-index", "--add", "--cacheinfo", f"100644,{blob},topic.md")
    desk.git("commit", "-m", "Both")
    assert "differs from Topic.md only in letter case" in desk.do("sync", all=True).warnings[0]
    assert git(desk.remote, "rev-parse", "HEAD:topic.md") == blob


@pytest.mark.needs("ignores_unicode")
@pytest.mark.parametrize("is_committed", [False, True])
def test_a_name_that_the_disk_decomposes_is_one_file(desk, is_committed):
    desk.write({CAFE_ON_DISK: "# Café\n"})
    if is_committed:
        desk.commit({})
    assert desk.do("link").finished
    desk.write({CAFE_ON_DISK: "# Café\n\nMore\n"})
    assert desk.do("sync", all=True).finished and update(desk).finished
    assert [path for path in desk.pushed_files() if "caf" in path] == [CAFE]
    assert desk.pushed(CAFE).endswith("More") and desk.git("status", "--porcelain") == ""
    assert desk.read("Index.md").count("2026-07-03") == 1 and not desk.do("link").linked
