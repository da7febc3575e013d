import pytest

from tests.core.git.scene import (
    DAY,
    INDEX,
    assert_delivered,
    assert_sync_delivers,
    path_of,
    script,
    update,
)
from tests.support import STARTER, git, snapshot

TOPIC = STARTER["Topic.md"]


def settle(*computers):
    for computer in (*computers, computers[0]):
        result = computer.do("sync")
        assert result.finished, result.warnings
    assert snapshot(computers[0].root) == snapshot(computers[1].root)


def test_taking_turns_keeps_history_a_line(desk, laptop):
    update(desk, "one")
    assert path_of("one") in update(laptop, "two").pulled
    assert git(desk.remote, "rev-list", "--merges", "HEAD") == ""
    assert_delivered(laptop, "one")


def test_index_lines_written_offline_both_stay_in_date_order(desk, laptop):
    desk.do("update", "late", "b", date="2026-05-01", push=False)
    laptop.do("update", "early", "b", date="2026-02-01", push=False)
    settle(desk, laptop)
    assert "first]]\n- [[2026-02-01-early]]\n- [[2026-05-01-late]]\n\n" in desk.read("Index.md")


def test_two_notes_with_one_name_both_stay_linked(desk, laptop):
    update(laptop, "same", "From the laptop", push=False)
    update(desk, "same", "From the desk")
    assert "is now " + path_of("same-2") in laptop.do("sync").warnings[0]
    settle(desk, laptop)
    assert desk.read(path_of("same")).endswith("From the desk\n")
    assert desk.read(path_of("same-2")).endswith("From the laptop\n")
    assert_delivered(desk, "same")
    assert_delivered(desk, "same-2")


def test_the_result_names_the_note_as_it_was_renamed(desk, laptop):
    laptop.commit({"Mine.md": "x\n"})
    update(desk, "same", "From the desk")
    assert update(laptop, "same", "From the laptop").note == path_of("same-2")


@pytest.mark.parametrize("is_online", [False, True])
def test_a_name_clash_while_incoming_changes_must_wait(desk, laptop, is_online):
    update(desk, "same", "From the desk")
    desk.commit({"Topic.md": "desk\n"}, push=True)
    laptop.write({"Topic.md": "unfinished\n"})
    note = update(laptop, "same", "From the laptop", push=is_online).note
    assert note == path_of("same-2" if is_online else "same")
    laptop.do("sync")
    laptop.write({note: laptop.read(note) + "More\n"})
    laptop.git("restore", "Topic.md")
    laptop.do("sync", all=True)
    settle(laptop, desk)
    assert desk.read(path_of("same")).endswith("From the desk\n")
    assert desk.read(path_of("same-2")).endswith("From the laptop\nMore\n")
    assert desk.read("Index.md").count("same") == 2


def test_what_was_purged_from_the_remote_is_not_pushed_back(desk, laptop):
    desk.commit({"Private.md": "x\n"}, push=True)
    laptop.do("sync")
    desk.git("push", "--force", "origin", "HEAD^:main")
    result = update(laptop)
    assert not result.finished and "git pull --rebase" in result.warnings[0]
    laptop.git("pull", "--rebase")
    assert_sync_delivers(laptop)
    assert "Private.md" not in laptop.pushed_files()


def test_a_branch_renamed_on_the_remote_is_not_made_again(desk):
    git(desk.remote, "branch", "-m", "main", "trunk")
    assert "is gone from the remote" in update(desk).warnings[0]
    desk.git("fetch")
    desk.git("branch", "--set-upstream-to", "origin/trunk")
    assert_sync_delivers(desk)
    assert git(desk.remote, "branch") == "* trunk"


def test_the_advice_for_a_hidden_file_in_the_way_names_it(desk, laptop):
    desk.commit({".obsidian/app.json": "same"}, push=True)
    laptop.write({".obsidian/app.json": "other"})
    assert "sync --include .obsidian/app.json" in laptop.do("sync").warnings[0]


def test_the_same_note_from_both_machines_is_one_note(desk, laptop):
    update(laptop, push=False)
    update(desk)
    settle(laptop, desk)
    assert path_of("note-2") not in desk.pushed_files()
    assert_delivered(laptop)


def test_an_edited_and_a_deleted_line_beside_an_insertion(desk, laptop):
    update(desk, "one")
    laptop.do("sync")
    edited = laptop.read("Index.md").replace("- [[2026-01-05-first]]\n", "")
    laptop.commit({"Index.md": edited.replace("one]]", "one]] edited")}, push=True)
    update(desk, "two", push=False)
    settle(desk, laptop)
    assert f"Sessions\n\n- [[{DAY}-one]] edited\n- [[{DAY}-two]]\n\n" in desk.read("Index.md")


def test_the_persons_commits_merge_as_git_would_merge_them(desk, laptop):
    desk.git("mv", "Topic.md", "Renamed.md")
    desk.commit({"Renamed.md": TOPIC.replace("one", "ONE")}, push=True)
    laptop.commit({"Topic.md": TOPIC.replace("three", "THREE")})
    settle(laptop, desk)
    assert laptop.read("Renamed.md") == TOPIC.replace("one", "ONE").replace("three", "THREE")
    assert "Topic.md" not in laptop.pushed_files()


def test_a_conflict_between_the_persons_commits_stops_the_push_and_harms_nothing(desk, laptop):
    desk.commit({"Topic.md": "desk\n"}, push=True)
    laptop.commit({"Topic.md": "laptop\n"})
    result = update(laptop)
    assert (result.landed, result.pushed, result.finished) == (True, False, False)
    assert "conflict in Topic.md" in result.warnings[0]
    assert (laptop.read("Topic.md"), laptop.pushed("Topic.md")) == ("laptop\n", "desk")
    assert laptop.git("status", "--porcelain") == ""

    laptop.git("pull", "--no-rebase", check=False)
    laptop.commit({"Topic.md": "both\n"})
    assert_sync_delivers(laptop)


def test_the_note_lands_and_is_pushed_while_a_dirty_file_holds_incoming_changes(desk, laptop):
    desk.commit({"Topic.md": "desk\n"}, push=True)
    laptop.write({"Topic.md": "unfinished\n"})
    result = update(laptop)
    assert result.landed and result.pushed and "uncommitted work in Topic.md" in result.warnings[0]
    update(laptop, "second")
    assert not laptop.do("sync").finished
    assert (laptop.read("Topic.md"), laptop.pushed("Topic.md")) == ("unfinished\n", "desk")

    laptop.git("restore", "Topic.md")
    settle(laptop, desk)
    assert_delivered(laptop)
    assert_delivered(laptop, "second")


def test_incoming_lines_reach_an_index_with_unfinished_edits(desk, laptop):
    update(desk)
    laptop.write({"Index.md": INDEX + "- mine\n"})
    assert_sync_delivers(laptop)
    assert laptop.read("Index.md") == desk.read("Index.md") + "- mine\n"


def test_an_untracked_file_is_not_overwritten_by_an_incoming_one(desk, laptop):
    desk.commit({"Plan.md": "desk\n"}, push=True)
    laptop.write({"Plan.md": "laptop\n"})
    assert not laptop.do("sync").finished
    assert laptop.read("Plan.md") == "laptop\n"


def test_deletions_modes_links_and_a_file_that_became_a_folder_arrive(desk, laptop):
    desk.commit({"thing": "file\n", "Old/a.md": "x\n"}, push=True)
    laptop.do("sync")
    desk.git("rm", "-r", "thing", "Old")
    script(desk.root / "thing/run.sh", "true")
    (desk.root / "Alias.md").symlink_to("Topic.md")
    desk.commit({}, push=True)
    update(laptop, push=False)
    settle(laptop, desk)
    assert laptop.git("status", "--porcelain") == ""
    assert (laptop.root / "Alias.md").is_symlink() and not (laptop.root / "Old").exists()


def test_a_push_that_is_overtaken_is_merged_and_tried_again(desk, laptop):
    update(laptop, "theirs", push=False)
    overtake = f'rm "$0"; unset GIT_DIR; git -C "{laptop.root}" push -q origin main'
    script(desk.root / ".git/hooks/pre-push", overtake)
    assert update(desk).finished
    assert_delivered(desk)
    assert_delivered(desk, "theirs")


def test_settings_changed_on_both_machines_merge_by_item(desk, laptop):
    desk.commit({"vaultkit.toml": 'ignore = ["a"]\n'}, push=True)
    laptop.do("sync")
    desk.commit({"vaultkit.toml": 'ignore = ["a", "b"]\n'})
    laptop.commit({"vaultkit.toml": 'ignore = ["a", "c"]\n'})
    settle(desk, laptop)
    assert desk.read("vaultkit.toml") == 'ignore = ["a", "c", "b"]\n'
