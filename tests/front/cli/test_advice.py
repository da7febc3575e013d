"""What a command says names only what matters to the user, and advice that would work."""

import sys

import pytest

from tests.content.memory.story import SETTINGS, Agent
from tests.core.git.scene import assert_sync_delivers, path_of, script, update
from vaultkit.services.setup.command_line import how_to_add


@pytest.mark.needs("posix")
def test_a_note_that_was_set_aside_is_queued_and_not_also_unlinked(desk):
    hook = script(desk.root / ".git/hooks/pre-commit", "exit 1")
    assert not update(desk).landed and (desk.root / path_of("note")).exists()
    desk.write({path_of("by-hand"): "# By hand\n"})

    found = desk.do("check", ["unlinked-session", "unpushed"]).findings
    assert [(item.code, item.path) for item in found] == [
        ("unlinked-session", path_of("by-hand")),
        ("unpushed", path_of("note")),
    ]
    assert desk.do("status").unlinked == (path_of("by-hand"),)
    assert {session.path: session.command[0] for session in desk.do("report").unlinked} == {
        path_of("by-hand"): "link",
        path_of("note"): "sync",
    }
    hook.unlink()
    assert_sync_delivers(desk)


def test_sync_names_your_files_and_not_its_own_archive_copies(desk):
    desk.commit(SETTINGS | {"04-Memory/claude-memory/tea.md": "older\n"}, push=True)
    desk.accept()
    Agent.on(desk).learn(tea="green\n")
    desk.write({"Topic.md": "Mine\n", "_archive/Old.md": "Mine too\n"})

    ran = desk.cli("sync", "--all")

    assert any(path.startswith("_archive/04-Memory/") for path in desk.pushed_files())
    assert "Saved changes to Topic.md, _archive/Old.md.\n" in ran.out


@pytest.mark.parametrize("command", [("sync",), ("update", "Tidied", "--body", "Text.")])
def test_a_deleted_fact_is_named_once_when_that_is_recorded(desk, command):
    desk.commit(SETTINGS, push=True)
    desk.accept()
    agent = Agent.on(desk)
    agent.learn(tea="green\n", coffee="black\n")
    desk.do("sync")
    agent.forget("tea")

    assert desk.do("sync", dry_run=True).retracted == ("04-Memory/claude-memory/tea.md",)
    assert "your agent deleted: 04-Memory/claude-memory/tea.md." in desk.cli(*command).out
    assert desk.do("sync").retracted == ()


def test_link_counts_the_rest_of_a_long_backlog(desk):
    desk.commit({path_of(f"note-{number}"): f"# Note {number}\n" for number in range(23)})
    shown = desk.cli("link").out
    assert shown.count("Linked ") == 20 and "and 3 more." in shown


def test_status_counts_hidden_files_by_their_folder(desk):
    desk.write({".obsidian/app.json": "{}", ".obsidian/plugins/x/main.js": "", ".env": ""})
    assert "3 uncommitted: .env, .obsidian/ (" in desk.cli("status").out


@pytest.mark.parametrize(
    ("marker", "command"),
    [
        ("uv-receipt.toml", "`uv tool install --reinstall --compile-bytecode '.[mcp,semantic"),
        ("pipx_metadata.json", "`pipx install --force '.[mcp,semantic"),
        ("pyvenv.cfg", "`pip install '.[semantic]'`"),
    ],
)
def test_an_extra_is_added_with_the_same_installer_and_no_other_is_lost(
    tmp_path, monkeypatch, marker, command
):
    (tmp_path / marker).touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    assert command in how_to_add("semantic")
