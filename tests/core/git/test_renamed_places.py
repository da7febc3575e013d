"""Queued and unpushed work follows an index or a folder that another machine has renamed."""

import pytest

from tests.content.memory.story import SETTINGS, Agent
from tests.core.git.scene import DAY, path_of, update
from tests.core.git.test_two_machines import settle

NOTE = f"Work log/{DAY}-note.md"
LINKED_BY_PATH = "# Index\n\n## Sessions\n\n- [First](05-Sessions/2026-01-05-first.md)\n"


def rename_both(computer):
    computer.git("mv", "Index.md", "Home.md")
    computer.git("mv", "05-Sessions", "Work log")
    index = computer.read("Home.md").replace("05-Sessions", "Work%20log")
    settings = 'index = "Home.md"\nsessions = "Work log"\n'
    computer.commit({"Home.md": index, "vaultkit.toml": settings})


def assert_in_the_new_place(desk, laptop):
    settle(laptop, desk)
    assert laptop.pushed_files() == [
        "Home.md",
        "Topic.md",
        "Work log/2026-01-05-first.md",
        NOTE,
        "vaultkit.toml",
    ]
    assert laptop.pushed("Home.md").count(f"{DAY}-note") == 1
    assert NOTE in laptop.do("graph")["Home.md"] and "05-Sessions" not in laptop.read("Home.md")
    for computer in (desk, laptop):
        assert computer.git("status", "--porcelain") == ""


@pytest.mark.parametrize("laptop_is", ["behind", "offline", "queueing", "ahead", "first to push"])
def test_a_note_lands_in_the_new_place(desk, laptop, laptop_is):
    desk.commit({"Index.md": LINKED_BY_PATH}, push=True)
    laptop.git("pull")
    if laptop_is == "offline":
        update(laptop, push=False)
    elif laptop_is == "first to push":
        update(laptop)
    elif laptop_is == "queueing":
        (lock := laptop.root / ".git/index.lock").touch()
        assert not update(laptop).landed and (laptop.root / path_of("note")).exists()
        lock.unlink()
    elif laptop_is == "ahead":
        laptop.commit({"Topic.md": "mine\n"})
    rename_both(desk)
    assert desk.do("sync").finished
    if laptop_is in ("behind", "ahead"):
        result = update(laptop)
        assert (result.finished, result.note) == (True, NOTE)
        assert NOTE in result.changed and path_of("note") not in result.changed
    assert_in_the_new_place(desk, laptop)


def test_a_session_that_was_written_by_hand_follows_when_it_is_linked(desk, laptop):
    laptop.write({path_of("note"): "# Note\n"})
    rename_both(desk)
    desk.git("push")
    assert laptop.do("link").finished
    assert_in_the_new_place(desk, laptop)


def test_a_new_index_beside_the_old_one_gets_the_link(desk, laptop):
    update(laptop, push=False)
    desk.commit({"Home.md": "# Home\n", "vaultkit.toml": 'index = "Home.md"\n'}, push=True)
    settle(laptop, desk)
    assert path_of("note") in desk.do("graph")["Home.md"]


def test_unpushed_facts_follow_the_mirror(desk, laptop):
    desk.commit(SETTINGS, push=True)
    desk, laptop = Agent.on(desk), Agent.on(laptop)
    laptop.git("pull")
    laptop.accept()
    laptop.learn(tea="green\n")
    laptop.do("sync")
    desk.git("pull")
    desk.git("mv", "04-Memory/claude-memory", "Memory")
    desk.commit({"vaultkit.toml": desk.read("vaultkit.toml") + 'mirror = "Memory"\n'}, push=True)
    laptop.learn(tea="black\n", port="5432\n")
    laptop.do("sync", push=False)
    assert laptop.do("sync").finished
    assert (laptop.pushed("Memory/tea.md"), laptop.pushed("Memory/port.md")) == ("black", "5432")
    assert not [path for path in laptop.pushed_files() if path.startswith("04-Memory")]


@pytest.mark.parametrize("own_line", ["", "Remember the milk\n"])
def test_an_index_that_was_given_up_for_an_existing_note_and_deleted(desk, laptop, own_line):
    update(laptop, push=False)
    if own_line:
        laptop.commit({"Index.md": laptop.read("Index.md") + own_line})
    desk.git("rm", "Index.md")
    desk.commit({"vaultkit.toml": 'index = "Topic.md"\nsessions = "Work log"\n'}, push=True)
    settle(laptop, desk)
    assert NOTE in desk.do("graph")["Topic.md"]
    assert ("Index.md" in desk.pushed_files()) == bool(own_line)
    assert not own_line or desk.read("Index.md").endswith(own_line)


@pytest.mark.parametrize("new_name", ["Diary.md", "Maps/Diary.md"])
@pytest.mark.parametrize("laptop_is", ["behind", "offline", "queueing", "first to push"])
def test_a_link_follows_a_renamed_sub_index(desk, laptop, laptop_is, new_name):
    index, settings = "# Index\n\n[[Log]]\n", 'sub_indexes = ["Log.md"]\n'
    files = {"Index.md": index, "Log.md": LINKED_BY_PATH, "vaultkit.toml": settings}
    desk.commit(files, push=True)
    laptop.git("pull")
    if laptop_is == "queueing":
        (lock := laptop.root / ".git/index.lock").touch()
        assert not update(laptop).landed
        lock.unlink()
    elif laptop_is != "behind":
        update(laptop, push=laptop_is == "first to push")
    desk.git("rm", "Log.md")
    up = "../" * new_name.count("/")
    desk.commit(
        {
            new_name: LINKED_BY_PATH.replace("](", f"]({up}"),
            "Index.md": index.replace("Log", "Diary"),
            "vaultkit.toml": settings.replace("Log.md", new_name),
        }
    )
    assert desk.do("sync").finished
    if laptop_is == "behind":
        assert update(laptop).finished
    settle(laptop, desk)
    assert "Log.md" not in laptop.pushed_files()
    assert laptop.pushed(new_name).count(f"{DAY}-note") == 1
    assert f"]({up}{path_of('note')})" in laptop.pushed(new_name)
    assert "note" not in laptop.pushed("Index.md")


def test_a_renamed_sub_index_is_not_dropped_with_words_that_a_person_wrote(desk, laptop):
    settings = 'sub_indexes = ["Log.md"]\n'
    desk.commit({"Index.md": "[[Log]]\n", "Log.md": LINKED_BY_PATH, "vaultkit.toml": settings})
    desk.git("push")
    laptop.git("pull")
    update(laptop, push=False)
    laptop.commit({"Log.md": laptop.read("Log.md").rstrip() + " (the hard one)\n"})
    desk.git("mv", "Log.md", "Diary.md")
    desk.commit({"vaultkit.toml": settings.replace("Log", "Diary")}, push=True)
    settle(laptop, desk)
    assert laptop.pushed("Diary.md").endswith(" (the hard one)")
