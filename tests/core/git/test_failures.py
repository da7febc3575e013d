"""A failure is told by its real cause, and one piece of work never holds up another."""

import errno
import logging
import os
from pathlib import Path

import pytest

from tests.content.memory.story import SETTINGS, Agent
from tests.core.git.scene import (
    DAY,
    assert_delivered,
    assert_sync_delivers,
    path_of,
    script,
    update,
)
from tests.platforms.plugin import evict
from vaultkit import VaultkitError
from vaultkit.core.git.create import create_repository
from vaultkit.core.git.runner import Git


def evict_to_placeholder(computer, name):
    (computer.root / name).rename(computer.root / f".{name}.icloud")


def test_an_evicted_file_is_no_deletion_and_a_deletion_is_called_one(desk):
    desk.commit({"Big.md": "x\n"})
    evict_to_placeholder(desk, "Big.md")
    assert desk.do("sync", include=[desk.root]).included == ()
    assert desk.do("status").uncommitted == ()
    (desk.root / "Topic.md").unlink()
    ran = desk.cli("sync", "--all")
    assert "the deletion of Topic.md" in ran.out and "Saved changes" not in ran.out
    assert "Not downloaded from iCloud, so left as committed: Big.md" in ran.err
    assert desk.pushed_files() == ["05-Sessions/2026-01-05-first.md", "Big.md", "Index.md"]
    assert desk.git("log", "-1", "--format=%s") == "vaultkit: delete Topic.md"


def test_nothing_is_written_beside_a_placeholder(desk, laptop):
    desk.commit({"Topic.md": "desk\n"}, push=True)
    evict_to_placeholder(laptop, "Topic.md")
    result = update(laptop)
    assert result.pushed and "has not downloaded" in result.warnings[0]
    assert not (laptop.root / "Topic.md").exists()
    evict_to_placeholder(laptop, "Index.md")
    with pytest.raises(VaultkitError, match=r"has not downloaded Index\.md"):
        update(laptop, "second")


@pytest.mark.needs("eviction")
def test_an_index_that_is_not_downloaded(desk):
    evict(desk.root / "Index.md")
    result = update(desk)
    assert not result.finished and "has not downloaded" in result.warnings[0]
    assert "Index.md" in result.warnings[0] and "space" not in result.warnings[0]
    (desk.root / "Index.md").chmod(0o644)
    assert_sync_delivers(desk)


@pytest.mark.needs("any_name")
def test_what_the_system_leaves_in_a_folder_is_not_committed(desk):
    desk.write({"Icon\r": "", "P/Icon\r": "", "P/.DS_Store": "", "P/Thumbs.db": "", "P/a.md": "x"})
    assert desk.do("sync", all=True, include=["P"]).included == ("P/a.md",)
    assert desk.do("status").uncommitted == ()


def test_conflict_markers_that_git_no_longer_tracks_get_a_warning(desk):
    desk.write({"Topic.md": "# Topic\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> theirs\n"})
    assert "conflict markers at line 2" in desk.do("sync", all=True).warnings[0]


def test_a_request_whose_file_cannot_be_written_blocks_no_other(desk):
    # Git will commit this name, and no disk will hold it.
    with desk.active() as vault:
        (lock := desk.root / ".git/index.lock").touch()
        vault.update("first", "Text", date=DAY)
        lock.unlink()
    (desk.root / path_of("first")).unlink()
    (queued,) = desk.root.glob(".git/vaultkit/queue/*.json")
    queued.write_text(queued.read_text().replace("-first.md", f"-{'x' * 300}.md"))
    result = update(desk)
    assert result.finished and "too long" in result.warnings[0]
    assert path_of("note") in desk.pushed_files() and queued.exists()


@pytest.fixture
def hold_open(monkeypatch):
    """Act as Windows does while another program has a file open."""
    monkeypatch.setattr("vaultkit.core.git.replace.sys", type("sys", (), {"platform": "win32"}))
    monkeypatch.setattr("vaultkit.core.base.files.BUSY_SECONDS", 0.5)
    denials, real = {}, Path.replace

    def replace(source, target):
        if denials.get(Path(target).name):
            denials[Path(target).name] -= 1
            error = PermissionError(errno.EACCES, "In use", str(target))
            error.winerror = 32
            raise error
        return real(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    return denials


def test_a_file_that_another_program_has_open_for_a_moment(desk, hold_open):
    hold_open |= {"Index.md": 2, "index": 2}
    assert update(desk).finished and not any(hold_open.values())
    assert_delivered(desk)


def test_a_file_that_stays_open_holds_up_only_its_own_request(desk, hold_open):
    hold_open["Index.md"] = 1_000
    assert "Another program is using" in update(desk).warnings[0]
    desk.write({"Topic.md": "changed\n"})
    assert desk.do("sync", include=["Topic.md"]).pushed and desk.pushed("Topic.md") == "changed"
    hold_open.clear()
    assert_sync_delivers(desk)
    assert desk.git("status", "--porcelain") == ""


def test_a_refused_mirror_is_named_and_the_note_is_reported_as_pushed(desk):
    desk.commit(SETTINGS, push=True)
    desk.accept()
    Agent.on(desk).learn(tea="BAD\n")
    script(desk.root / ".git/hooks/pre-commit", "! git diff --cached | grep BAD")
    result = update(desk)
    assert (result.landed, result.pushed, result.finished) == (True, True, False)
    assert "mirror agent memory" in result.warnings[0] and "/tea.md" in result.warnings[0]
    assert_delivered(desk)


def test_an_unknown_failure_is_given_in_gits_words(desk):
    desk.git("config", "commit.gpgsign", "perhaps")
    warning = update(desk).warnings[0]
    assert "git said: fatal: bad boolean" in warning and "hook" not in warning


def test_state_files_that_a_power_cut_filled_with_nul(desk):
    script(desk.root / ".git/hooks/pre-commit", "true")
    update(desk, "before")
    for name in ("branch", "landing.json", "workshop/git/index", "../refs/vaultkit/fetched"):
        desk.write({f".git/vaultkit/{name}": bytes(41)})
    assert desk.do("status").branch == "main"
    result = update(desk)
    assert result.finished and "branch was damaged, and now names main" in result.warnings[0]
    assert_delivered(desk)


def test_a_hooks_words_arrive_though_its_background_job_keeps_the_pipes(desk, home):
    job = f'until [ -e "{home}/stop" ]; do sleep 0.1; done &\necho Not today; exit 1'
    script(desk.root / ".git/hooks/pre-commit", job)
    try:
        message = b"x" * 100_000  # more than a pipe holds
        commit = ("commit", "--allow-empty", "-F", "-")
        output = Git(desk.root).run(*commit, stdin=message, check=False, seconds=20)
    finally:
        (home / "stop").touch()
    assert (output.code, output.errors) == (1, "Not today")


def test_git_is_run_without_a_change_to_the_environment(desk, monkeypatch):
    monkeypatch.setenv("GIT_DIR", "elsewhere")
    with monkeypatch.context() as patch:
        for name in ("putenv", "unsetenv"):
            patch.setattr(os, name, lambda *args: pytest.fail(f"the environment changed: {args}"))
        assert Git(desk.root).value("rev-parse", "--git-dir") == ".git"


def test_a_repository_is_created_in_its_own_folder_from_another_ones_hook(desk, home, monkeypatch):
    settings = (desk.root / ".git/config").read_bytes()
    (folder := home / "new").mkdir()
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(desk.root / ".git"))
        patch.setenv("GIT_WORK_TREE", str(desk.root))
        create_repository(folder)
    assert (desk.root / ".git/config").read_bytes() == settings
    assert Git(folder.rename(home / "moved")).value("status", "-sb") == "## No commits yet on main"


def test_the_log_has_each_command_and_result_and_no_credentials(desk, caplog):
    url = "https://ada:hunter2@example.invalid/vault.git?token=hunter3"
    with caplog.at_level(logging.DEBUG, "vaultkit"):
        Git(desk.root).run("remote", "add", "other", url)
        Git(desk.root).run("remote", "-v")
        Git(desk.root).run("cat-file", "-t", url, check=False)
    assert "remote -v -> exit 0" in caplog.text and "git said: fatal:" in caplog.text
    assert "example.invalid/vault.git" in caplog.text and "hunter" not in caplog.text


def test_debug_prints_the_log(desk):
    ran = desk.cli("sync", "--debug", "--json")
    assert ran.json["finished"] and " fetch " in ran.err and "-> exit 0" in ran.err
