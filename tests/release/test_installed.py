"""The hooks, skills and servers that each release installed still work, and can be removed."""

import json
import subprocess

import pytest

from tests.front.agents.waiting import eventually, is_syncing
from tests.release.stored import StoredState
from tests.support import cli, git
from vaultkit import Vault


@pytest.fixture(params=["0.1.0", "0.2.0"])
def upgraded(request, tmp_path, home, monkeypatch):
    monkeypatch.delenv("VAULTKIT_MACHINE")
    return StoredState(request.param).unpack(tmp_path, home)


def hook_commands(home, file, event):
    groups = json.loads((home / file).read_text()).get("hooks", {}).get(event, [])
    return [hook["command"] for group in groups for hook in group["hooks"]]


@pytest.mark.needs("posix")
def test_the_installed_hook_still_prints_the_brief(upgraded):
    shop = upgraded.home / "shop"
    git(upgraded.home, "init", shop)
    Vault().handoff(
        "Fix refunds", agent="claude", status="Half", next="Round once", blockers="none",
        ran="make", repo=shop,
    )  # fmt: skip
    [command] = hook_commands(upgraded.home, ".claude/settings.json", "SessionStart")
    event = json.dumps({"cwd": str(shop), "hook_event_name": "SessionStart", "source": "startup"})
    done = subprocess.run(command, shell=True, input=event.encode(), capture_output=True)
    assert done.returncode == 0 and b"Round once" in done.stdout
    eventually(lambda: not is_syncing())


@pytest.mark.parametrize(
    ("client", "hooks", "skill"),
    [("claude", ".claude/settings.json", ".claude"), ("codex", ".codex/hooks.json", ".agents")],
)
def test_set_up_knows_what_the_release_installed(upgraded, client, hooks, skill):
    home = upgraded.home
    assert cli("setup", client).code == 0
    for event in ("SessionStart", "SessionEnd"):
        assert len(hook_commands(home, hooks, event)) == 1
    assert cli("setup", client, "--remove").code == 0
    assert not (home / skill / "skills/vaultkit/SKILL.md").exists()
    assert not (home / hooks).exists() or "vaultkit" not in (home / hooks).read_text()
