"""Whatever release 0.2.0 stored opens whole. `write_state.py` tells what was done with it."""

import json
import tomllib
from dataclasses import replace

import pytest

from tests.release.stored import MIRROR, QUEUED_NOTE, StoredState, memory_of
from tests.support import git, settings_in, snapshot, state_in, write
from vaultkit import Vault

STATE = StoredState("0.2.0")
OWNERS = {"store": "acme", "blog": "acme", "client": "acme", "wiki": "friends"}


def checkout(home, name, owner):
    git(home, "init", f"code/{name}")
    git(home / "code" / name, "remote", "add", "origin", f"git@example.invalid:{owner}/{name}.git")


@pytest.fixture
def upgraded(tmp_path, home, monkeypatch):
    monkeypatch.delenv("VAULTKIT_MACHINE")
    computer = STATE.unpack(tmp_path, home)
    for name, owner in OWNERS.items():
        checkout(home, name, owner)
    return computer


def states(vault):
    return {project.source: project.state for project in vault.status().projects}


def test_what_was_mirrored_and_excluded_is_carried_over_for_each_vault(upgraded):
    assert states(Vault()) == {
        "~": "here",
        "~/code/store": "here",
        "~/code/blog": "stopped",
        "~/code/api": "elsewhere",
        "~/code/wiki": "waiting",
    }
    team = Vault(upgraded.home / "team")
    assert states(team) == {"~/code/store": "here"}
    assert (Vault().status().auto_sync, team.status().auto_sync) == (True, False)
    assert tomllib.loads(settings_in(upgraded.home).read_text()) == {
        "format": 2,  # at which 0.2.0 stops, and asks for an upgrade
        "name": "desk",
        "default_vault": upgraded.root.as_posix(),
    }


def test_the_same_memory_goes_on_leaving_and_no_other(upgraded):
    home = upgraded.home
    write(memory_of(home, "code/store"), {"totals.md": "Totals are in pence.\n"})
    checkout(home, "api", "acme")
    write(memory_of(home, "code/api"), {"later.md": "It joins by its owner.\n"})
    upgraded.write({"Samples/Login.md": "The password is Xy9!kqZ9vw2x\n"})
    assert Vault().sync(all=True).pushed and Vault(home / "team").sync().finished
    team = replace(upgraded, remote=upgraded.remote.with_name("team.git"))
    for vault in (upgraded, team):
        assert vault.pushed(f"{MIRROR}/code-store/totals.md") == "Totals are in pence."
    assert {"Samples/Login.md", f"{MIRROR}/code-api/later.md"} <= set(upgraded.pushed_files())
    assert (memory_of(home, "code/api") / "routes.md").exists()
    history = git(upgraded.remote, "log", "-p")
    assert not [x for x in ("unpublished", "confidential", "Not for the", "Tr7!") if x in history]


def test_a_colleagues_exemption_is_not_carried_over(upgraded):
    settings = upgraded.read("vaultkit.toml").replace('["Samples"]', '["Samples", "04-Memory"]')
    upgraded.write({"vaultkit.toml": settings})
    upgraded.git("commit", "-m", "Tidy", "--author", "Kim <kim@example.invalid>", "vaultkit.toml")
    upgraded.git("reflog", "expire", "--expire=now", "--all")  # as if it had come by a pull
    assert "`allow_secrets` lists 04-Memory, which" in " ".join(Vault().sync().warnings)
    assert "Tr7!" not in git(upgraded.remote, "log", "-p")


def test_the_remote_at_the_time_of_the_upgrade_is_the_accepted_one(upgraded, tmp_path):
    Vault().status()
    upgraded.git("remote", "set-url", "origin", tmp_path / "team.git")
    assert "--accept-remote" in " ".join(Vault().sync().warnings)


def test_the_unfinished_work_is_finished(upgraded):
    status = Vault().status()
    assert (len(status.queued), len(status.parked)) == (3, 1)
    assert all(x in " ".join(status.warnings) for x in ("background sync", "`vaultkit prune`"))
    assert Vault().sync().finished
    assert upgraded.pushed(QUEUED_NOTE) + "\n" == STATE.text_of(f"vault/{QUEUED_NOTE}")
    files = upgraded.pushed_files()
    assert sum("fix-tax" in path for path in files) == 1 and f"_archive/{MIRROR}/port.md" in files
    status = Vault().status()
    assert (status.queued, status.parked, status.uncommitted) == ((), (), ())


def test_the_records_tombstone_conflict_and_deletion_still_hold(upgraded):
    memory = memory_of(upgraded.home)
    index = (memory / "MEMORY.md").read_text()
    write(memory, {"MEMORY.md": index.replace("[Tea](tea.md)", "[Green tea](tea.md)")})
    Vault().sync()
    assert set(snapshot(memory)) == {"MEMORY.md", "editor.md", "login.md", "tea.md"}
    found = {(item.code, item.path) for item in Vault().check().findings}
    assert {
        ("mirror-conflict", f"{MIRROR}/editor.md"),
        ("mirror-withheld", f"{MIRROR}/login.md"),
    } <= found
    assert "broken-link" not in {item.code for item in Vault().check() if item.target == "Someday"}
    # The old record's text was the base of that merge, and the new record has none.
    assert upgraded.pushed(f"{MIRROR}/MEMORY.md").count("(tea.md)") == 1
    record = json.loads(upgraded.pushed(".vaultkit/machines/desk.json"))
    assert not any("index" in source for source in record["sources"].values())


def test_the_threads_question_and_proposal_are_read(upgraded):
    overview = Vault().overview()
    assert {thread.task for thread in overview.threads} == {"Fix refunds", "Fix tax"}
    assert [question.text for question in overview.questions] == ["May I drop the old table?"]
    assert Vault().confirm(overview.proposals[0].id, yes=True).pushed


def test_settings_that_cannot_be_written_still_keep_the_exclusions(upgraded):
    (state_in(upgraded.home) / "machine.lock").mkdir()
    assert states(Vault())["~/code/blog"] == "stopped"
    assert Vault().update("Work", "Done.").pushed
    assert settings_in(upgraded.home).read_text().startswith("format = 1")
