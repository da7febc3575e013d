"""Nothing lands or is pushed unless it differs from its parents only as planned."""

import pytest

from tests.core.git.scene import assert_delivered, assert_sync_delivers, path_of, script, update

# Every git rejects this name as Git for Windows rejects `What next?.md`.
REJECTED = "git~1/note.md"


@pytest.mark.needs("posix")
@pytest.mark.parametrize("has_unpushed_work", [False, True])
def test_a_name_that_this_git_rejects_stays_on_the_remote(desk, laptop, has_unpushed_work):
    desk.git("config", "core.protectNTFS", "false")
    desk.commit({REJECTED: "x\n"}, push=True)
    if has_unpushed_work:
        update(laptop, push=False)
    for _ in range(2):  # the second would push a deletion that the first had left behind
        result = laptop.do("sync", all=True)
        assert not result.finished and f"rejects the name {REJECTED}" in result.warnings[0]
    assert REJECTED in laptop.pushed_files() and laptop.git("status", "--porcelain") == ""

    desk.git("mv", REJECTED, "Note.md")
    desk.commit({}, push=True)
    assert laptop.do("sync").finished and laptop.read("Note.md") == "x\n"
    assert (path_of("note") in laptop.pushed_files()) == has_unpushed_work


def test_a_name_that_this_disk_cannot_hold_stops_no_note(desk, laptop):
    name, blob = "x" * 300, desk.git("rev-parse", "HEAD:Topic.md")
    desk.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{name}")
    desk.git("commit", "-m", "A long name")
    desk.git("push")
    result = update(laptop)
    assert result.pushed and f"unable to create file {name[:200]}" in result.warnings[0]
    assert name in laptop.pushed_files()
    assert_delivered(laptop)


@pytest.mark.parametrize(
    ("command", "departure"),
    [
        ("git rm -q Topic.md", "would also remove Topic.md"),
        ("git reset -q HEAD Index.md", "would lack the change to Index.md"),
    ],
)
def test_a_commit_that_a_hook_turned_into_another_is_not_used(desk, command, departure):
    hook = script(desk.root / ".git/hooks/pre-commit", command)
    head = desk.git("rev-parse", "HEAD")
    result = update(desk)
    assert not result.landed and departure in result.warnings[0]
    assert desk.git("rev-parse", "HEAD", "origin/main").split() == [head, head]
    hook.unlink()
    assert_sync_delivers(desk)
