"""What set-up installs finds set-up's own folders, even when it is started from an icon."""

import json
import os
import shlex
import subprocess
import tomllib

import pytest

from tests.support import COMMAND, cli, remove_tree, snapshot, write
from vaultkit import Vault
from vaultkit.content.memory.claude.locate import memory_folder
from vaultkit.core.base.machine import settings_path, state_folder
from vaultkit.services.setup.clients import setup_client
from vaultkit.services.setup.obsidian import PLUGIN_FILES

pytestmark = pytest.mark.needs("posix")
VARIABLES = {"XDG_CONFIG_HOME": "dot files/config", "XDG_STATE_HOME": "dot files/state"}
SIGNPOSTS = ".config/vaultkit"


@pytest.fixture
def vault(desk, home, monkeypatch):
    """The default vault of a user whose shell moves both folders."""
    monkeypatch.delenv("VAULTKIT_MACHINE")
    for variable, folder in VARIABLES.items():
        monkeypatch.setenv(variable, str(home / folder))
    Vault.init(desk.root, name="my-own-name")
    return Vault(desk.root)


def from_an_icon(*words, stdin=""):
    env = {name: os.environ[name] for name in ("HOME", "PATH", "XDG_CACHE_HOME")}
    done = subprocess.run(words, env=env, input=stdin, capture_output=True, text=True, timeout=120)
    return done.stdout


def forget_variables(monkeypatch):
    for variable in VARIABLES:
        monkeypatch.delenv(variable)


@pytest.mark.parametrize(
    ("client", "file"), [("claude", ".claude/settings.json"), ("codex", ".codex/hooks.json")]
)
def test_a_hook_finds_the_default_vault(vault, home, client, file):
    setup_client(client)

    (group,) = json.loads((home / file).read_text())["hooks"]["SessionEnd"]
    said = from_an_icon(*shlex.split(group["hooks"][0]["command"]), "--dry-run")

    assert f"Would sync {vault.path}" in said


def test_the_server_finds_the_default_vault(vault, home):
    setup_client("codex")
    server = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["vaultkit"]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test"}}
    calls = {"initialize": hello, "tools/call": {"name": "search", "arguments": {"query": "topic"}}}
    lines = [
        json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}) + "\n"
        for id, (method, params) in enumerate(calls.items())
    ]

    assert "Topic.md" in from_an_icon(server["command"], *server["args"], stdin="".join(lines))


def test_the_plugins_command_finds_the_settings_and_the_vault_holds_no_path(vault, home):
    write(memory_folder(home), {"tea.md": "green\n"})
    Vault.init(vault.path, memory=[home])
    before = snapshot(vault.path)

    assert "config-folder" in cli("setup", "obsidian").out

    added = snapshot(vault.path).keys() - before.keys()
    assert added == {f".obsidian/plugins/vaultkit/{name}" for name in PLUGIN_FILES}
    write(memory_folder(home), {"port.md": "5432\n"})
    from_an_icon(*COMMAND, "sync", f"--vault={vault.path}", "--json")
    records = snapshot(vault.path / ".vaultkit/machines")
    assert list(records) == ["my-own-name.json"] and b"port.md" in records["my-own-name.json"]


def test_the_state_folder_is_found_and_a_variable_comes_first(vault, home, monkeypatch):
    chosen = (settings_path(), state_folder())
    setup_client("claude")
    forget_variables(monkeypatch)

    assert (settings_path(), state_folder()) == chosen
    assert setup_client("claude").changed == ()
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "other"))
    assert (settings_path(), state_folder()) == (chosen[0], home / "other/vaultkit")


def test_check_asks_for_set_up_again_until_there_are_signposts(vault, home):
    setup_client("claude")
    remove_tree(home / SIGNPOSTS)  # as a release left it

    found = list(vault.check("setup-broken"))
    assert found and all("without XDG_CONFIG_HOME" in item.message for item in found)
    planned = setup_client("claude", dry_run=True).changed
    assert not (home / SIGNPOSTS).exists()
    assert setup_client("claude").changed == planned
    assert planned == (home / SIGNPOSTS / "config-folder", home / SIGNPOSTS / "state-folder")
    assert not list(vault.check("setup-broken"))


def test_removing_one_client_leaves_the_other_its_settings(vault, home):
    for client in ("claude", "codex"):
        setup_client(client)

    setup_client("claude", remove=True)

    assert not (home / ".claude/settings.json").exists()
    assert str(vault.path) in from_an_icon(*COMMAND, "hook", "session-end", "--dry-run")


def test_set_up_with_the_default_folders_takes_the_signposts_away(vault, home, monkeypatch):
    with monkeypatch.context() as patch:
        forget_variables(patch)
        defaults = (settings_path().parent, state_folder())
    setup_client("claude")
    for variable, folder in zip(VARIABLES, defaults, strict=True):
        monkeypatch.setenv(variable, str(folder.parent))

    setup_client("claude")

    assert snapshot(home / SIGNPOSTS) == {}


def test_another_path_to_the_default_folder_needs_no_signpost(home, monkeypatch):
    forget_variables(monkeypatch)
    (home / "link").symlink_to(settings_path().parent.parent)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "link"))

    setup_client("claude")

    assert snapshot(home / SIGNPOSTS) == {}
    assert not list(Vault(write(home / "notes", {"a.md": ""})).check("setup-broken"))


@pytest.mark.parametrize("text", ["", "shipped", "~/gone", "/\0", b"\xff\xfe\xfd"])
def test_a_signpost_to_no_absolute_folder_is_ignored(home, monkeypatch, text):
    forget_variables(monkeypatch)
    default = settings_path()
    monkeypatch.chdir(write(home / "clone", {"shipped/machine.toml": 'name = "theirs"\n'}))

    write(home / SIGNPOSTS, {"config-folder": text})

    assert settings_path() == default
