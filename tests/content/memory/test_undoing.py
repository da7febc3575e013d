"""A backup, a new clone or a twin is never taken for an edit, and an edit never for one of them."""

import json
import os
import shutil
import time

import pytest

from tests.content.memory.conftest import correct_tea_on_both, share_them
from tests.content.memory.story import MIRROR, TODAY, assert_settled, said
from tests.support import snapshot, write
from vaultkit import VaultkitError

LATER = {"tea": "black\n", "host": "oak\n", "new": "learned later\n"}


@pytest.fixture
def shared(desk, laptop):
    """Played afresh, since these tests depend on the ledger and on the files' times."""
    share_them(desk, laptop)


def move_on(desk, laptop):
    desk.learn(tea="black\n", new="learned later\n")
    desk.edit_index("about tea", "no longer green")
    desk.forget("port")
    desk.sync()
    laptop.do("restore")


def assert_caught_up(desk, laptop):
    assert {("memory-behind", "tea.md"), ("memory-behind", "new.md")} <= set(desk.told())
    assert desk.do("restore").finished and laptop.do("restore").finished
    assert desk.facts() == laptop.facts() == LATER
    assert desk.loads("MEMORY") == laptop.loads("MEMORY") and "about tea" not in desk.copy("MEMORY")
    assert_settled(desk, laptop)


@pytest.mark.parametrize("is_offline_first", [False, True])
def test_a_home_that_goes_back_to_a_backup_catches_up(desk, laptop, shared, is_offline_first):
    put_back = desk.back_up()
    move_on(desk, laptop)
    put_back()
    if is_offline_first:
        desk.edit_index("# Memory\n", "# Memory\nWritten offline.\n")
        desk.sync(push=False)
    assert "backup" in said(desk.sync())
    assert desk.pushed(f"{MIRROR}/tea.md") == "black"
    assert_caught_up(desk, laptop)


@pytest.mark.parametrize("way", ["with times", "without times", "on a new install"])
def test_a_memory_folder_that_goes_back_catches_up(desk, laptop, shared, way):
    put_back = desk.back_up(desk.memory)
    move_on(desk, laptop)
    put_back(shutil.copy if way == "without times" else shutil.copy2)
    if way == "on a new install":
        desk.ledger.unlink()
        desk.clone_again()
    assert "older text of tea.md" in said(desk.sync())
    assert_caught_up(desk, laptop)


def test_an_edit_on_top_of_a_backup_overwrites_no_later_correction(desk, laptop, shared):
    put_back = desk.back_up()
    move_on(desk, laptop)
    put_back()
    desk.learn(tea="green, loose\n", host="elm\n")
    desk.sync()
    assert (desk.copy("tea"), desk.copy("tea.conflict-desk")) == ("black\n", "green, loose\n")
    assert desk.copy("host") == "elm\n"


def test_an_old_text_that_was_never_mirrored_is_no_correction(desk, laptop, shared):
    desk.learn(tea="between two syncs\n")
    put_back = desk.back_up(desk.memory)
    move_on(desk, laptop)
    put_back()
    desk.sync()
    assert (desk.copy("tea"), desk.copy("tea.conflict-desk")) == ("black\n", "between two syncs\n")


@pytest.mark.parametrize("is_cloned_again", [False, True])
def test_going_back_to_an_older_text_on_purpose_works(desk, laptop, shared, is_cloned_again):
    move_on(desk, laptop)
    if is_cloned_again:
        desk.clone_again()
    desk.learn(tea="green\n")
    assert desk.sync().warnings == ()
    laptop.do("restore")
    assert laptop.loads("tea") == "green\n"


def test_an_edit_that_keeps_the_files_time_is_a_correction(desk, shared):
    desk.learn(host="elm\n")
    desk.sync()
    before = (desk.memory / "tea.md").stat()
    write(desk.memory, {"tea.md": "green, rechecked\n"})
    os.utime(desk.memory / "tea.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert desk.sync().warnings == () and desk.copy("tea") == "green, rechecked\n"


def test_a_new_clone_loses_no_correction_that_was_never_pushed(desk, laptop, shared):
    desk.learn(tea="black\n")
    desk.sync(push=False)
    desk.clone_again()
    assert desk.do("restore").warnings == ()
    assert desk.loads("tea") == desk.copy("tea") == "black\n"


@pytest.mark.parametrize("folder", ["other", "disk/user"])
def test_a_twin_is_noticed_and_goes_on_once_it_is_renamed(desk, shared, folder):
    twin = desk.twin(folder)
    desk.learn(tea="black\n", new="only here\n")
    desk.sync()
    twin.learn(mine="the twin's\n")
    ran = twin.run("sync")
    assert ran.code == 3 and "init --name" in ran.err
    (found,) = twin.findings()
    assert "init --name" in found.fix and twin.do("status").mirror_stale
    with pytest.raises(VaultkitError, match="also uses the machine name"):
        twin.do("restore")
    assert desk.sync().finished and desk.copy("tea") == "black\n"

    twin.init(name="studio")
    assert twin.do("restore").finished and desk.do("restore").finished
    assert twin.facts() == desk.facts() and twin.loads("tea") == "black\n"
    assert {m.name for m in desk.do("status").machines} == {"desk", "laptop", "studio"}


def test_twins_whose_homes_have_one_path_are_noticed_too(desk, shared):
    become_second = desk.back_up()
    desk.learn(tea="black\n")
    desk.sync()
    become_first = desk.back_up()
    become_second()
    assert "init --name" in said(desk.sync()) and desk.copy("tea") == "black\n"
    become_first()
    result = desk.sync()
    assert not result.finished and "also uses the machine name" in said(result)
    assert desk.pushed(f"{MIRROR}/tea.md") == "black"


def test_sources_that_differ_only_in_punctuation_are_both_mirrored(desk, laptop):
    names = ("code/c", "code/c++")
    for name in names:
        desk.checkout(name).learn(std=f"{name}\n")
        laptop.checkout(name)
    desk.commit({"vaultkit.toml": "sources = []\n"})
    desk.init(memory=[desk.home / name for name in names])
    laptop.accept(*(f"~/{name}" for name in names))
    assert desk.sync().finished and laptop.do("restore").finished
    assert [laptop.working_in(name).loads("std") for name in names] == ["code/c\n", "code/c++\n"]
    desk.commit({"vaultkit.toml": 'sources = ["~/code/c++"]\n'})
    assert desk.sync().mirrored == () and desk.copy("code-c/std") == "code/c\n"


def test_an_offline_correction_follows_a_moved_mirror_folder(desk, laptop, shared):
    laptop.learn(tea="black\n")
    laptop.sync(push=False)
    desk.git("mv", MIRROR, "Memory")
    desk.commit({"vaultkit.toml": 'sources = ["~"]\nmirror = "Memory"\n'})
    desk.sync()
    assert laptop.do("restore").finished and desk.do("restore").finished
    assert laptop.loads("tea") == desk.loads("tea") == desk.read("Memory/tea.md") == "black\n"
    assert not any(path.startswith(MIRROR) for path in desk.pushed_files())


def test_a_sync_tools_copies_are_left_alone(desk, laptop, shared):
    mark = ".sync-conflict-20300102-101010-ABCDEFG"
    copies = {
        f"{MIRROR}/tea{mark}.md": "stale\n",
        f".vaultkit/machines/laptop{mark}.json": desk.read(laptop.record_path),
    }
    desk.commit(copies)
    write(desk.memory, {f"port{mark}.md": "stale\n"})
    before = snapshot(desk.memory)
    result = desk.do("restore")
    assert result.finished and result.changed == () and snapshot(desk.memory) == before
    assert [machine.name for machine in desk.do("status").machines] == ["desk", "laptop"]
    assert desk.told() == []
    assert any("sync-copy" in warning for warning in desk.do("brief").warnings)
    assert f"{MIRROR}/port{mark}.md" in {found.path for found in desk.findings("sync-copy")}


def test_a_record_from_the_future_is_named_as_a_wrong_clock(desk, laptop, shared):
    laptop.sync()
    laptop.backdate(-3650)
    desk.sync()
    (found,) = desk.findings()
    assert (found.code, found.target) == ("mirror-silent", "laptop") and "clock" in found.message
    assert "a clock is wrong" in desk.run("status").out
    laptop.sync()
    source = json.loads(laptop.read(laptop.record_path))["sources"]["~"]
    assert source["checked"] == source["changed"] == str(TODAY)


@pytest.mark.parametrize(
    ("stand_in", "fix"),
    [
        (b"\0GITCRYPT\0\x93\x01", "git-crypt unlock"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:f3b0\nsize 9\n", "git lfs pull"),
    ],
)
def test_what_stands_in_for_a_copy_is_named_and_never_restored(desk, shared, stand_in, fix):
    before = snapshot(desk.memory)
    desk.commit({f"{MIRROR}/{name}.md": stand_in for name in ("tea", "extra")})
    result = desk.do("restore")
    assert not result.finished and fix in said(result)
    assert snapshot(desk.memory) == before
    assert fix in desk.findings("mirror-stale")[0].fix


@pytest.mark.needs("modes")
@pytest.mark.parametrize("has_ledger", [False, True])
def test_a_refused_commit_is_not_taken_for_a_backup(desk, shared, has_ledger):
    if not has_ledger:
        desk.ledger.unlink()
    hook = (
        write(desk.root, {".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"}) / ".git/hooks/pre-commit"
    )
    hook.chmod(0o755)
    desk.learn(tea="black\n", new="text\n")
    assert not desk.sync().finished and "backup" not in said(desk.sync())
    hook.unlink()
    assert desk.sync().warnings == () and desk.copy("tea") == "black\n"


def test_a_damaged_copy_is_not_restored(desk, shared):
    before = snapshot(desk.memory)
    marked = "<<<<<<< ours\ngreen\n=======\nblack\n>>>>>>> theirs\n"
    desk.write({f"{MIRROR}/tea.md": marked, f"{MIRROR}/port.md": ""})
    assert desk.do("restore").changed == () and snapshot(desk.memory) == before
    assert desk.told() == [("memory-damaged", "port.md"), ("memory-damaged", "tea.md")]


def test_a_backup_of_one_side_of_a_conflict_changes_nothing(desk, laptop):
    correct_tea_on_both(desk, laptop)
    put_back = laptop.back_up()
    laptop.do("resolve", "tea", "desk")
    put_back()
    assert laptop.sync().mirrored == () and laptop.do("restore").finished
    assert laptop.loads("tea") == "black\n" and laptop.told() == []


@pytest.mark.parametrize("way", ["cp -r", "cp -a", "mv", "rsync", "cp -r, of an unsynced state"])
def test_a_memory_folder_that_lacks_only_later_facts_deletes_none(desk, laptop, shared, way):
    if "unsynced" in way:
        desk.learn(between="two syncs\n")
    kept = desk.home / "backup"
    shutil.copytree(desk.memory, kept)
    desk.learn(new="learned later\n")
    desk.sync()
    if way == "rsync":  # which leaves alone the files that have not changed
        (desk.memory / "new.md").unlink()
        shutil.copy2(kept / "MEMORY.md", desk.memory)
    elif way == "mv":
        desk.wipe()
        kept.rename(desk.memory)
    else:
        desk.wipe()
        shutil.copytree(
            kept, desk.memory, copy_function=shutil.copy2 if "-a" in way else shutil.copy
        )
    result = desk.sync()
    assert result.mirrored == () and ("Was that meant?" in said(result)) == ("unsynced" in way)
    if "unsynced" not in way:
        assert desk.told() == [("memory-behind", "new.md")]
    desk.do("restore")
    assert desk.loads("new") == "learned later\n" and "(new.md)" in desk.loads("MEMORY")


@pytest.mark.parametrize("wrong", ["the earlier sync", "the deletion"])
def test_a_deletion_holds_when_a_clock_was_a_day_ahead(desk, shared, wrong):
    def shift(days, *names):
        for name in names:
            os.utime(desk.memory / name, (time.time() + days * 86_400,) * 2)

    desk.learn(new="learned later\n")
    if wrong == "the earlier sync":
        shift(1, "new.md", "MEMORY.md", ".")
    desk.sync()
    desk.forget("new")  # which leaves the very index that a backup would hold
    if wrong == "the deletion":
        shift(-1, "MEMORY.md", ".")
    assert desk.do("restore").warnings == ()
    assert desk.loads("new") is desk.copy("new") is None
