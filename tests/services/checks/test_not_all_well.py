"""States in which vaultkit cannot work, and in which `check` must not say that all is well."""

import pytest

from tests.content.handoffs.scene import FIELDS
from tests.content.memory.story import SETTINGS, Agent
from tests.core.git.test_filters import encrypt, needs_crypt, needs_lfs
from tests.support import write
from vaultkit import Vault
from vaultkit.front.agents.session_end import background_sync
from vaultkit.front.cli.main import run


def said_everywhere(desk, capsys, code, words):
    """Assert that `check`, `overview` and `report` each give this finding."""
    for command, exit_code in (("check", 1), ("overview", 0), ("report", 0)):
        assert run([command, "--vault", str(desk.root)]) == exit_code
        out, err = capsys.readouterr()
        assert (out + err).count(words) == 1 and "nothing" not in out.lower(), out
    assert code in [item.code for item in desk.do("overview").findings]


def test_a_vault_with_no_second_copy(desk, capsys, tmp_path):
    desk.git("remote", "rename", "origin", "one")
    desk.git("remote", "add", "two", desk.remote)
    desk.git("branch", "--unset-upstream")
    said_everywhere(desk, capsys, "no-remote", "pushes to none")
    for name in ("one", "two"):
        desk.git("remote", "remove", name)
    said_everywhere(desk, capsys, "no-remote", "has no remote")
    desk.do("dismiss", "no-remote", "vault")
    assert desk.do("check").ok and not desk.do("overview").findings

    folder = write(tmp_path / "plain", {"Index.md": ""})
    assert Vault(folder).check().ok
    write(folder, {"vaultkit.toml": ""})
    assert "not a git repository" in Vault(folder).check("no-remote").findings[0].message


def test_pushes_that_fail(desk, capsys):
    away = desk.remote.rename(desk.remote.with_name("away.git"))
    desk.commit({"Topic.md": "More\n"})
    said_everywhere(desk, capsys, "unpushed", "main has 1 commit")
    background_sync(str(desk.root))
    found = desk.do("check", only="sync-failed").findings
    assert found == desk.do("overview").findings[:1] and "remote.git" in found[0].message
    saved = desk.do("report", output=desk.root / "Review.md", dry_run=True).text
    assert "A background sync that failed" in saved and "remote.git" not in saved
    away.rename(desk.remote)
    desk.do("sync")
    assert desk.do("check").ok and not desk.do("overview").findings


def test_a_parked_handoff(desk, capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("VAULTKIT_CONTINUITY", str(tmp_path / "drive/continuity"))
    assert desk.do("handoff", "Tax", project="shop", **FIELDS).parked
    (tmp_path / "drive/continuity").mkdir(parents=True)
    said_everywhere(desk, capsys, "unpushed", "1 handoff parked")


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
