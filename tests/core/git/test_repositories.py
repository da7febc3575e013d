"""The shapes that a vault's repository comes in, and the git settings that apply to it."""

import json
import shutil
import subprocess
from dataclasses import replace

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
from tests.support import STARTER, Computer, git, make_computer, write
from vaultkit import Vault


@pytest.fixture
def unborn(tmp_path, home):
    """Notes in a repository with no commit, whose remote is empty."""

    def make(*options):
        for place in (["--bare", "remote.git"], ["vault"]):
            git(home, "init", *options, *place, check=False)
        if not (home / "vault").exists():
            pytest.skip(f"this git has no {options[0]}")
        git(write(home / "vault", STARTER), "remote", "add", "backup", "../remote.git")
        return Computer("desk", home, home / "vault", home / "remote.git")

    return make


@pytest.mark.parametrize(
    "option", ["--initial-branch=notes/trunk", "--object-format=sha256", "--ref-format=reftable"]
)
def test_no_first_commit_and_no_upstream(unborn, option):
    desk = unborn(option)
    assert update(desk, include=["Index.md"]).finished
    assert update(desk, "second").finished
    assert_delivered(desk)
    assert "Topic.md" not in desk.pushed_files()


def test_no_remote_is_said(desk):
    desk.git("remote", "remove", "origin")
    result = update(desk)
    assert (result.finished, result.landed, result.pushed) == (True, True, False)
    assert "git remote add" in result.warnings[0]


def test_no_repository_is_said(home):
    vault = Vault(write(home / "plain", STARTER))
    result = vault.update("note", "Text", date=DAY)
    assert (result.finished, result.commit) == (True, None)
    assert "not a git repository" in result.warnings[0]
    assert result.note in vault.graph()["Index.md"]
    assert vault.update("note", "Text", date=DAY).changed == ()


def test_a_vault_in_a_subfolder(tmp_path):
    files = {**{f"docs/v/{path}": text for path, text in STARTER.items()}, "code.py": "1\n"}
    top = make_computer(tmp_path, "desk", "user", files)
    other = make_computer(tmp_path, "laptop", "user.long")
    update(replace(other, root=other.root / "docs/v"), "note", "Theirs")
    update(replace(top, root=top.root / "docs/v"), "earlier", push=False)
    top.write({"code.py": "unfinished\n"})
    result = update(replace(top, root=top.root / "docs/v"))
    assert (result.finished, result.note) == (True, path_of("note-2"))
    assert top.pushed("docs/v/Index.md").count(DAY) == 3
    assert top.git("status", "--porcelain") == " M code.py"


def test_a_linked_worktree_and_a_shallow_clone(desk, home):
    update(desk, "earlier")
    git(home, "clone", "--depth=1", desk.remote.as_uri(), "shallow")
    git(home / "shallow", "switch", "--detach")
    git(home / "shallow", "worktree", "add", "../linked", "main")
    linked = replace(desk, root=home / "linked")
    update(linked, push=False)
    update(desk, "later")
    assert_sync_delivers(linked)


@pytest.mark.parametrize("setting", ["index.version=4", "core.splitIndex=true"])
def test_other_index_formats(desk, setting):
    desk.git("config", *setting.split("="))
    (desk.root / ".git/index").unlink()
    desk.git("reset")
    update(desk)
    assert_delivered(desk)
    assert desk.git("status", "--porcelain") == ""


def test_a_moved_vault_and_its_copy_each_keep_to_themselves(desk, home):
    script(desk.root / ".git/hooks/pre-commit", "true")
    update(desk, "before")
    desk.git("switch", "--detach")
    update(desk)
    desk.git("switch", "main")
    copy = replace(desk, root=shutil.copytree(desk.root, home / "copy"))
    moved = replace(desk, root=desk.root.rename(home / "moved"))
    head = moved.git("rev-parse", "HEAD")
    assert_sync_delivers(copy)
    assert moved.git("rev-parse", "HEAD") == head
    assert_sync_delivers(moved)
    assert path_of("note-2") not in moved.pushed_files() and not desk.root.exists()


def test_autocrlf(desk, laptop):
    desk.git("config", "core.autocrlf", "true")
    (desk.root / "Index.md").unlink()
    desk.git("restore", "Index.md")
    desk.write({"Index.md": desk.read("Index.md") + "- mine\r\n"})
    update(laptop, "theirs")
    update(desk)
    assert "\r" not in desk.pushed("Index.md") + desk.pushed(path_of("note"))
    for path in ("Index.md", path_of("note"), path_of("theirs")):
        assert desk.read(path).count("\r\n") == desk.read(path).count("\n")
    assert desk.git("diff", "--numstat") == "1\t0\tIndex.md"
    assert update(desk).changed == ()


def test_a_filter_stores_what_git_add_would(desk):
    for side in ("clean", "smudge"):
        desk.git("config", f"filter.rot.{side}", "tr a-z n-za-m")
    desk.write({".gitattributes": "*.md filter=rot\n"})
    desk.git("add", "--renormalize", ".")
    desk.commit({})
    update(desk)
    assert desk.pushed(path_of("note")).endswith("Trkg")
    assert desk.read("Index.md") == INDEX.replace("first]]\n", f"first]]\n- [[{DAY}-note]]\n")
    assert desk.git("status", "--porcelain") == ""


def test_hooks_run_and_can_call_tracked_scripts(desk):
    script(desk.root / "tools/sign-off", 'echo "Checked: $(git diff --cached --name-only | wc -l)"')
    script(desk.root / ".hooks/commit-msg", 'tools/sign-off >> "$1"')
    desk.commit({})
    desk.git("config", "core.hooksPath", ".hooks")
    update(desk)
    assert desk.git("log", "-1", "--format=%B").split()[-2:] == ["Checked:", "2"]


def test_hooks_can_call_ignored_tools_and_cannot_commit_them(desk):
    desk.commit({".gitignore": ".venv/\n"})
    script(desk.root / ".venv/bin/lint", "git add -A")
    script(desk.root / ".git/hooks/pre-commit", ".venv/bin/lint")
    assert update(desk).finished
    assert ".venv" not in desk.pushed_files() and (desk.root / ".venv/bin/lint").exists()


def test_notes_go_where_git_push_would_send_them(desk, home):
    git(home, "init", "--bare", "private.git")
    desk.git("remote", "add", "private", home / "private.git")
    desk.git("config", "remote.pushDefault", "private")
    update(desk)
    assert path_of("note") not in desk.pushed_files()
    assert_delivered(replace(desk, remote=home / "private.git"))


def test_a_note_that_a_hook_rejects_is_visible_and_blocks_no_other(desk):
    script(desk.root / ".git/hooks/pre-commit", "! git diff --cached | grep TODO")
    result = update(desk, body="TODO later")
    assert not result.finished and "A git hook refused (+TODO later)" in result.warnings[0]
    assert desk.read(path_of("note")).endswith("TODO later\n")
    assert update(desk, "other").pushed
    assert path_of("note") not in desk.pushed_files()

    desk.write({path_of("note"): "Done now\n"})
    assert_sync_delivers(desk)
    assert desk.pushed(path_of("note")) == "Done now"


def test_a_hooks_background_job_is_not_waited_for(desk, home):
    job = f'until [ -e "{home}/stop" ]; do sleep 0.1; done &'
    script(desk.root / ".git/hooks/post-commit", job)
    try:
        assert update(desk).finished
    finally:
        (home / "stop").touch()


def test_a_hook_that_reformats_the_note(desk):
    reformat = 'for f in 05-Sessions/*note.md; do echo Formatted >> "$f"; git add "$f"; done'
    script(desk.root / ".git/hooks/pre-commit", reformat)
    assert update(desk).finished
    assert desk.read(path_of("note")).endswith("Text\nFormatted\n")
    assert desk.git("status", "--porcelain") == ""


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_commits_and_merges_are_signed(desk, laptop, home):
    key = home / "key"
    for setting in (("commit.gpgsign", "true"), ("gpg.format", "ssh"), ("user.signingkey", key)):
        desk.git("config", *setting)
    assert "Signing the commit failed" in update(desk).warnings[0]

    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    desk.do("sync", push=False)
    update(laptop, "theirs")
    assert_sync_delivers(desk)
    for commit in ("HEAD", "HEAD^"):
        assert "BEGIN SSH SIGNATURE" in desk.git("cat-file", "commit", commit)


def test_no_identity(desk, home):
    write(home, {".gitconfig": "[user]\nuseConfigOnly = true\n"})
    result = update(desk)
    assert not result.finished and "user.email" in result.warnings[0]
    desk.git("config", "user.name", "Ada Example")
    desk.git("config", "user.email", "ada@example.invalid")
    assert_sync_delivers(desk)
    assert desk.git("log", "-1", "--format=%an") == "Ada Example"


def test_settings_that_change_gits_output(desk, laptop):
    settings = "color.ui=always diff.noprefix=true status.short=true log.showSignature=true "
    for setting in (settings + "pull.rebase=true push.default=nothing diff.relative=true").split():
        desk.git("config", *setting.split("="))
    update(desk, push=False)
    update(laptop, "theirs")
    assert_sync_delivers(desk)


def test_a_newer_vaultkits_landing_is_left_for_it_to_finish(desk):
    desk.write({".git/vaultkit/landing.json": '{"format": 2}'})
    result = desk.do("sync")
    assert not result.finished and "Upgrade vaultkit" in result.warnings[0]
    assert (desk.root / ".git/vaultkit/landing.json").read_text() == '{"format": 2}'


def test_queued_work_in_format_1_is_finished_and_a_later_format_is_kept(desk):
    add = {"path": path_of("note"), "data": {"$text": "Text\n"}, "title": "note", "body": "Text"}
    stored = {"format": 1, "shown": {}, "message": "m", "adds": [add], "edits": [], "entries": []}
    queue = desk.root / ".git/vaultkit/queue"
    write(queue, {"1-a.json": json.dumps(stored), "2-b.json": json.dumps({"format": 2})})
    result = desk.do("sync")
    assert not result.finished and "Upgrade vaultkit" in result.warnings[0]
    (queue / "2-b.json").unlink()
    assert_delivered(desk)
