"""The real clients load what set-up writes. No conversation takes place here."""

import json
import re
import shutil
import sys

import pytest

from tests.content.handoffs.scene import hand_off, make_project
from tests.front.agents.waiting import after_sync
from tests.support import cli, git, write
from vaultkit.content.memory.claude.locate import memory_folder
from vaultkit.core.context import Context
from vaultkit.services.saving.background import last_failure

pytestmark = pytest.mark.clients


@pytest.fixture
def run(home, programs, monkeypatch):
    """Run a client whose own folder is not the usual one."""
    shutil.copytree(home / ".codex", home / "codex home")
    (home / "claude config").mkdir()
    for name, folder in {"CLAUDE_CONFIG_DIR": "claude config", "CODEX_HOME": "codex home"}.items():
        programs.env[name] = str(home / folder)
        monkeypatch.setenv(name, str(home / folder))
    return programs.run


@pytest.fixture
def session(run, tmp_path):
    """Start and end a Claude Code session, and return its debug log."""

    def session(folder):
        log = tmp_path / "debug.log"
        log.unlink(missing_ok=True)
        run("claude", "--debug-file", log, "--init-only", cwd=folder)
        return log.read_text()

    return session


def test_claude_code_fires_both_hooks_and_loads_the_skill_and_rule(desk, vault, shop, session):
    hand_off(vault, push=False)
    assert cli("setup", "claude").code == 0

    log = session(shop)

    assert re.search(r"SessionStart\) success:.*# Brief: shop.*Next: Add a refund test", log)
    assert re.search(r"Loaded 1 unique skills .*user: 1", log)
    assert re.search(r"Adding \d+ ask rule.*Bash\(vaultkit confirm\*\)", log)
    after_sync(lambda: any("05_handoffs/20" in path for path in desk.pushed_files()))

    assert cli("setup", "claude", "--remove").code == 0
    log = session(shop)
    assert "Loaded 0 unique skills" in log and "vaultkit hook" not in log and "ask rule" not in log


def test_a_failed_sync_reaches_the_next_claude_code_session(desk, vault, shop, session):
    cli("setup", "claude")
    away = desk.remote.rename(desk.remote.with_name("away.git"))
    context = Context.load(vault.path)

    assert "background sync" not in session(shop)
    after_sync(lambda: last_failure(context))
    away.rename(desk.remote)

    assert re.search(r"SessionStart\) success:.*background sync", session(shop))
    after_sync(lambda: not last_failure(context))


def test_claude_code_names_the_memory_folder_that_we_compute(home, shop, session):
    git(shop, "worktree", "add", home / "linked")
    write(shop, {"src/deep/x": ""})
    (home / "alias").symlink_to(shop)
    long = make_project(home / ("L" * 120) / ("M" * 120))
    plain = write(home / "café_🌱 v1.2", {"x": ""})

    for folder in (home, shop, shop / "src/deep", home / "linked", home / "alias", long, plain):
        assert f"'{memory_folder(folder)}/'" in session(folder), folder


def test_claude_code_lists_our_server_beside_its_own(vault, shop, run):
    run("claude", "mcp", "add", "--scope", "user", "other", "--", "true")
    cli("setup", "claude")

    listed = run("claude", "mcp", "list")
    assert f"vaultkit: {sys.executable} -P -m vaultkit mcp" in listed and "other:" in listed
    cli("setup", "claude", "--remove")
    listed = run("claude", "mcp", "list")
    assert "vaultkit" not in listed and "other:" in listed


def test_codex_lists_our_server_beside_its_own(vault, shop, run):
    def servers():
        return {entry["name"]: entry for entry in json.loads(run("codex", "mcp", "list", "--json"))}

    run("codex", "mcp", "add", "before", "--", "true")
    assert cli("setup", "codex").code == 0
    run("codex", "mcp", "add", "after", "--", "true")

    ours = servers()["vaultkit"]
    assert ours["enabled"] and ours["transport"]["command"] == sys.executable
    assert (
        ours["transport"]["args"][-1] == "mcp" and "SSH_AUTH_SOCK" in ours["transport"]["env_vars"]
    )
    assert re.search(r"(?m)^hooks\s.*true$", run("codex", "features", "list"))
    assert cli("setup", "codex", "--json").json["changed"] == []
    cli("setup", "codex", "--remove")
    assert servers().keys() == {"before", "after"}
