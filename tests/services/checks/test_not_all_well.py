"""States in which vaultkit cannot work, and in which `check` must not say that all is well."""

import pytest

from tests.content.handoffs.scene import FIELDS
from tests.content.memory.story import SETTINGS, Agent
from tests.core.git.test_filters import encrypt, needs_crypt, needs_lfs


def test_a_merge_in_progress(desk):
    desk.git("switch", "-c", "side")
    desk.commit({"Topic.md": "side\n"})
    desk.git("switch", "main")
    desk.git("merge", "--no-ff", "--no-commit", "side")
    ran = desk.cli("check")
    assert ran.code == 1 and "A merge is in progress" in ran.out


def test_a_checkout_on_another_branch(desk):
    desk.do("sync")
    desk.git("switch", "-c", "side")
    [found] = desk.do("check", only=["unpushed"]).findings
    assert "the vault's is main" in found.fix


@needs_crypt
@pytest.mark.parametrize("pattern", ["*.md", "Topic.md"])
def test_a_locked_git_crypt_clone(desk, laptop, pattern):
    encrypt(desk, pattern)
    laptop.git("pull")
    found = [item for item in laptop.do("check").findings if item.severity != "info"]
    assert "Topic.md" in [item.path for item in found]
    assert all("git-crypt unlock" in item.fix for item in found)
    searched = laptop.cli("search", "topic")
    assert "GITCRYPT" not in searched.out and "Not searched" in searched.err


@needs_lfs
def test_a_note_that_lfs_has_not_downloaded(desk, laptop):
    desk.git("lfs", "install", "--local")
    desk.git("lfs", "track", "Topic.md")
    desk.commit({"Topic.md": "[[Gone]]\n"}, push=True)
    laptop.git("lfs", "install", "--local", "--skip-smudge")
    laptop.git("pull")
    [found] = laptop.do("check", only=["unreadable-note"]).findings
    assert (found.path, found.fix) == ("Topic.md", "Run `git lfs pull` in the vault.")


@needs_crypt
def test_an_encrypted_handoff_is_named_and_not_quoted(desk, laptop):
    desk.do("handoff", "Tax", project="shop", **FIELDS)
    encrypt(desk, "Continuity/**")
    laptop.git("pull")
    brief = laptop.cli("brief", "--project", "shop").out
    assert "git-crypt unlock" in brief and "GITCRYPT" not in brief and "No handoff" not in brief


@needs_crypt
@pytest.mark.parametrize("pattern", ["vaultkit.toml", ".vaultkit/**"])
def test_encrypted_settings_and_records_are_not_called_damaged(desk, laptop, pattern):
    desk.commit(SETTINGS)
    desk.accept()
    laptop.accept()
    Agent.on(desk).learn(tea="green\n")
    desk.do("sync")
    encrypt(desk, pattern)
    laptop.git("pull")
    Agent.on(laptop).learn(port="5432\n")
    for command in ("check", "sync", "restore"):
        ran = laptop.cli(command)
        said = ran.out + ran.err
        assert ran.code and "git-crypt unlock" in said and "damaged" not in said, said
    assert laptop.git("status", "--porcelain") == ""
