"""`hook stop`: when an agent is asked for a note, and when it is left alone."""

import json
import os
import time

import pytest

from tests.content.handoffs.scene import commit, hand_off, make_project
from tests.front.agents.conversation import Talk, lines
from tests.support import cli, git, write
from vaultkit import Vault
from vaultkit.content.conversations import record
from vaultkit.core.base.errors import TooNew
from vaultkit.core.base.machine import state_folder
from vaultkit.services.setup.clients import setup_client

WORK = {"tax.py": lines(40)}


def started(folder, id="one", **variables):
    talk = Talk.of_claude(folder, id, **variables)
    talk.start()
    return talk


def records():
    return list((state_folder() / "conversations").iterdir())


def test_the_command_asks_once_and_loads_little_until_then(vault, shop):
    def run(name, **event):
        given = json.dumps({"cwd": str(shop), "session_id": "../../a/b\0", **event})
        return cli("hook", name, stdin=given, env={"PYTHONPROFILEIMPORTTIME": "1"})

    run("session-start")
    write(shop, {"README.md": "A typo less.\n"})
    quiet = run("stop")
    write(shop, WORK)
    asked = run("stop").json

    loaded = {line.rpartition("|")[2].strip() for line in quiet.err.splitlines()}
    assert (quiet.code, quiet.out) == (0, "") and "vaultkit.core.git.activity" in loaded
    assert not loaded & {"typer", "git", "yaml", "filelock", "vaultkit.core.context"}
    assert asked.keys() == {"decision", "reason"} and asked["decision"] == "block"
    for words in ("git shows 2 changed files", "dead ends", "vaultkit handoff", "someone else's"):
        assert words in asked["reason"]
    assert run("stop").out == "" and len(records()) == 1
    assert cli("hook", "stop", stdin=b"\xff{").out == ""


def test_resuming_and_compacting_keep_the_baseline_and_ask_no_second_time(vault, shop):
    talk = started(shop)
    commit(shop, {"a.py": "a\n"})
    assert talk.stop() == ""
    talk.start("compact")
    talk.end()
    talk.start("resume")
    commit(shop, {"a.py": "b\n"})

    assert talk.stop(stop_hook_active=True) == talk.stop(permission_mode="plan") == ""
    assert "2 commits and 1 changed file" in talk.stop()

    talk.end()
    commit(shop, {"b.py": "b\n"})
    talk.start("resume")
    write(shop, WORK)
    assert talk.stop() == ""

    # Work that was done while a conversation was not running is not its own.
    talk = started(shop, "two")
    talk.end()
    commit(shop, {"vat.py": lines(40)})
    talk.start("resume")
    assert talk.stop() == ""


def test_what_was_dirty_before_counts_only_by_what_changes(vault, shop):
    dirty = {"README.md": lines(90), "a.py": lines(90), "b.py": lines(90), "c.py": lines(90)}
    talk = started(write(shop, dirty))
    git(shop, "stash", "-u")
    git(shop, "stash", "pop")
    write(shop, {"README.md": lines(91)})
    assert talk.stop() == ""

    git(shop, "add", "a.py")
    git(shop, "commit", "-m", "Keep a")
    commit(shop, {}, "Keep the rest")
    assert talk.stop() == ""

    write(shop, {"b.py": lines(130)})
    assert "1 commit and 2 changed files" in talk.stop()

    talk = started(shop, "two")
    commit(shop, {"b.py": lines(130, "rewritten")})
    assert "1 commit and 1 changed file" in talk.stop()


def test_what_a_pull_a_switch_a_merge_or_an_amendment_brings_is_no_work(home, vault, shop):
    git(home, "clone", shop, clone := home / "clone")
    for number in range(3):
        commit(shop, {f"{number}.py": lines(50)})
    git(clone, "switch", "-c", "side")
    commit(clone, {"0.py": lines(50, "side"), "side.py": lines(50)})
    talk = started(clone)

    git(clone, "commit", "--amend", "-m", "A better subject")
    git(clone, "switch", "-")
    git(clone, "pull")
    assert talk.stop() == ""

    git(clone, "merge", "--no-commit", "-Xtheirs", "side")
    assert talk.stop() == ""
    git(clone, "commit", "--no-edit")
    assert talk.stop() == ""


def test_work_counts_in_a_worktree_that_it_entered_and_before_a_first_commit(home, vault, shop):
    commit(shop, {"large.py": lines(90)})
    talk = started(shop)
    talk.folder = home / "refunds"
    git(shop, "worktree", "add", talk.folder)
    assert talk.stop() == ""
    write(talk.folder, WORK)
    assert "1 changed file in this checkout" in talk.stop()

    git(home, "init", "new")
    uncommitted = started(home / "new", "two")
    write(home / "new", WORK)
    assert "1 changed file" in uncommitted.stop()
    committed = started(home / "new", "three")
    commit(home / "new", {"vat.py": lines(40)})
    assert "1 commit" in committed.stop()


def test_work_counts_in_a_worktree_that_it_added_unless_another_is_there(home, vault, shop):
    git(shop, "worktree", "add", home / "older")
    talk = started(shop)
    for name in ("theirs", "own"):
        git(shop, "worktree", "add", home / name)
    started(home / "theirs", "two").end()
    for name in ("older", "theirs"):
        commit(home / name, WORK)
    assert talk.stop() == ""

    for number in range(3):
        commit(home / "own", {"a.py": f"{number}\n"})
    git(shop, "merge", "own")
    said = talk.stop()
    assert "3 commits" in said and f"`--repo {home / 'own'}`" in said


def test_commits_count_in_a_known_repository_below_its_folder(home, vault, shop):
    blog = make_project(home / "blog")
    for folder in (shop, blog):
        started(folder, f"earlier in {folder.name}").end()
    talk = started(shop.parent)
    time.sleep(1)  # git keeps whole seconds
    commit(blog, WORK)
    assert talk.stop() == ""

    commit(shop, WORK)
    assert f"1 commit and 1 changed file in '{shop}'" in talk.stop()


def test_a_reader_keeps_its_reminder_for_its_own_work(vault, shop):
    writer, first, reader = started(shop), started(shop, "first"), started(shop, "reader")
    write(shop, WORK)
    assert first.stop()
    first.start("compact")
    assert writer.stop()  # to ask the wrong one first must not excuse the writer
    with writer.shell():
        vault.update("Tax", "Floats drift.", push=False)
    writer.end()
    assert reader.stop() == ""

    write(shop, {"idle.py": lines(40)})
    reader.prompt()
    assert reader.stop(background_tasks=[{"id": "a"}]) == ""

    write(shop, {"own.py": lines(40)})
    reader.prompt()
    assert "shows 1 changed file" in reader.stop()


def test_with_no_start_the_first_stop_takes_the_baseline(vault, shop):
    talk = Talk.of_claude(write(shop, WORK), "never started")
    assert talk.stop() == talk.stop() == ""
    write(shop, {"vat.py": lines(40)})
    assert "shows 1 changed file" in talk.stop()


def test_only_its_own_note_or_handoff_settles_a_conversation(home, vault, shop, monkeypatch):
    noter, hander, parker, silent = (started(shop, id) for id in "abcd")
    logger = started(shop, "e")
    write(shop, WORK)

    with logger.shell():
        vault.log("Checked feeds")
    with noter.shell():
        vault.update("Tax", "Floats drift.", push=False)
    with hander.shell():
        hand_off(vault, push=False)
    with silent.shell():
        hand_off(vault, dry_run=True)
    monkeypatch.setenv("VAULTKIT_CONTINUITY", str(home / "unplugged"))
    with parker.shell():
        assert hand_off(vault, "Refunds").parked

    assert not any(talk.stop() for talk in (logger, noter, hander, parker)) and silent.stop()


def test_a_note_by_nobody_known_covers_that_projects_work_so_far(home, vault, shop):
    blog = make_project(home / "blog")
    here, elsewhere = started(shop), started(blog, "two")
    for folder in (shop, blog):
        write(folder, WORK)

    vault.update("Tax", "Floats drift.", project="Shop", push=False)
    assert here.stop() == "" and elsewhere.stop()

    write(shop, {"vat.py": lines(40)})
    vault.update("Groceries", "Milk.", project="other", push=False)
    vault.log("Checked feeds")
    assert "2 changed files" in here.stop()


def test_a_handoff_by_hand_covers_the_work_so_far_if_it_is_new(vault, shop):
    commit(shop, {".gitignore": "notes/\n", "HANDOFF.md": "# Handoff\n\nNext: wait.\n"})
    talk = started(shop)
    for number, name in enumerate(("HANDOFF.md", "notes/handoff.md")):
        write(shop, {f"{number}.py": lines(40), name: "# Handoff\n\nNext: add a test.\n"})
        assert talk.stop() == talk.stop() == ""

    write(shop, WORK | {"NOTES.md": "# Release notes\n"})
    assert "2 changed files" in talk.stop()


def test_a_program_that_runs_claude_is_left_alone_unless_it_is_unattended(vault, shop):
    setup_client("claude", remind=False)
    assert not vault.check(["setup-broken"]).findings
    setup_client("claude", remind=True)
    talk = started(shop, CLAUDE_CODE_ENTRYPOINT="sdk-cli")
    write(shop, WORK)
    assert talk.stop() == ""

    setup_client("claude", unattended=True)
    assert talk.stop().endswith("give your final answer again.")


def test_an_excluded_project_is_offered_only_the_handoff_that_stays_here(desk, vault, shop):
    Vault.init(desk.root, no_memory=[shop])
    talk = started(shop)
    write(shop, WORK)

    said = talk.stop()

    assert "`handoff`" in said and "update" not in said and "published" not in said


def test_a_project_that_is_not_accepted_is_published_only_if_the_user_agrees(desk, vault, shop):
    talk = started(shop)
    write(shop, WORK)
    said = talk.stop()
    assert "not accepted" in said and "only if the user agrees" in said and "update" not in said

    Vault.init(desk.root, memory=[shop])
    talk = started(shop, "two")
    write(shop, {"vat.py": lines(40)})
    said = talk.stop()
    assert "`update`" in said and "published" not in said


def test_it_is_silent_in_the_vault_and_with_no_vault(desk, vault, shop):
    in_vault, talk = started(desk.root, "two"), started(shop)
    for folder in (desk.root, shop):
        write(folder, WORK)
    assert in_vault.stop() == ""

    write(desk.root, {"vat.py": lines(40)})
    assert in_vault.stop() == ""

    talk.folder = desk.root
    assert str(shop) in talk.stop()

    talk = started(shop, "three")
    write(shop, {"more.py": lines(40)})
    desk.root.rename(desk.root.with_name("gone"))
    assert talk.stop() == ""


def test_it_does_not_ask_if_it_cannot_record_that_it_has(vault, shop, monkeypatch):
    def refuse(*_):
        raise PermissionError

    talk = started(shop)
    write(shop, WORK)
    monkeypatch.setattr("vaultkit.core.base.statefile.write_atomic", refuse)

    with pytest.raises(PermissionError):  # which a hook passes over in silence
        talk.stop()
    assert "shop" in Talk.of_claude(shop, "two").start()


def test_a_newer_record_is_left_alone_a_damaged_one_is_replaced_and_an_old_one_goes(vault, shop):
    talk = started(shop)
    (path,) = records()
    path.write_text('{"format": 2}')
    talk.start("resume")
    write(shop, WORK)
    with pytest.raises(TooNew):  # which a hook passes over in silence
        talk.stop()
    assert path.read_text() == '{"format": 2}'

    path.write_text('{"format": 1, "client": 3}')
    talk.start("resume")
    record.tidy()
    assert record.load(path.stem).checkout == str(shop)

    os.utime(path, (time.time() - 31 * 86_400,) * 2)
    record.tidy()
    assert records() == []
