"""The brief's warning that another agent has uncommitted work in the same checkout."""

import os
import re
import shlex
import subprocess
import sys
import time

import pytest

from tests.front.agents.conversation import Talk
from tests.support import git, write
from vaultkit.core.base.machine import state_folder
from vaultkit.front.agents import subagent_start

pytestmark = pytest.mark.needs("posix")
LIVE = "Another Claude Code conversation is live in this checkout, since 20"


@pytest.fixture
def client():
    """A process that stands for Claude Code."""
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        yield process
        process.kill()


def warning(vault, talk):
    with talk.shell():
        return "".join(line for line in vault.brief().warnings if line.startswith("Another"))


def age_records(seconds):
    for path in (state_folder() / "conversations").iterdir():
        os.utime(path, (time.time() - seconds,) * 2)


def test_a_second_agent_is_warned_and_can_follow_the_advice(vault, shop, client):
    first, second = Talk.of_claude(shop, "one", client.pid), Talk(shop, "two")
    write(shop, {"older.py": "old\n"})
    first.start()
    assert "Another" not in second.start()
    second.end()
    write(shop, {"tax.py": "new\n"})

    said = second.start("resume")

    assert LIVE in said and "Uncommitted from that time: tax.py." in said
    command = shlex.split(re.search("`(git worktree add .*?)`", said)[1])
    git(shop, *command[1:])
    assert "Another" not in Talk(command[-1], "three").start()

    age_records(600)  # The process is younger than that, so it has only been given the number.
    assert warning(vault, Talk(shop, "")) == ""
    assert "Claude Code conversation is probably" in warning(
        vault, Talk(shop, "", CODEX_SANDBOX="1")
    )

    age_records(0)
    client.kill()
    client.wait()
    assert "Another" not in second.start("compact")


def test_no_conversation_is_warned_of_itself(vault, shop, client, monkeypatch):
    talk = Talk.of_claude(shop, "one", client.pid)
    talk.start()
    write(shop, {"tax.py": "new\n"})
    assert LIVE in warning(vault, Talk(shop, "", CODEX_THREAD_ID="two"))

    assert warning(vault, talk) == ""
    assert "Another" not in talk.hook(subagent_start) + talk.start("compact") + talk.start("resume")
    assert "Another" not in Talk.of_claude(shop, "cleared", client.pid).start("clear")

    write(shop, {"more.py": "new\n"})
    assert warning(vault, Talk(shop, "", CODEX_THREAD_ID="two")).count(LIVE) == 1
    monkeypatch.setattr(os, "getppid", lambda: client.pid)
    assert warning(vault, Talk.of_claude(shop, "one")) == ""  # its MCP server, with the old id


def test_the_warning_outlasts_a_clear_but_the_reminder_starts_anew(vault, shop, client):
    talk = Talk.of_claude(shop, "one", client.pid)
    talk.start()
    write(shop, {"tax.py": "new\n" * 40})
    for id in ("cleared", "cleared again"):
        talk.end()
        talk = Talk.of_claude(shop, id, client.pid)
        assert "Another" not in talk.start("clear") + talk.start("compact")

    assert talk.stop() == ""
    assert "Uncommitted from that time: tax.py." in Talk(shop, "two").start()


def test_a_writer_is_not_warned_of_an_idle_reader(vault, shop, client):
    writer, reader = Talk.of_claude(shop, "one"), Talk.of_claude(shop, "two", client.pid)
    writer.start()
    reader.start()
    time.sleep(0.01)  # a file's time may lag the clock
    write(shop, {"tax.py": "new\n" * 40})
    assert "Another" not in writer.start("compact")

    assert writer.stop()
    with writer.shell():
        vault.update("Tax", "Floats drift.", push=False)
    assert not reader.stop()
    writer.end()
    assert "Another" not in writer.start("resume")

    reader.prompt()
    write(shop, {"vat.py": "new\n"})
    assert LIVE in writer.start("compact")


def test_with_no_process_it_is_only_likely_and_lapses_also_in_the_vault(desk, vault):
    first, reader = Talk(desk.root, "one", CODEX_CI="1"), Talk(desk.root, "")
    first.start()
    write(desk.root, {"tax.py": "new\n"})
    assert "Another Codex conversation is probably live" in warning(vault, reader)

    age_records(2 * 3_600)
    assert warning(vault, reader) == ""

    age_records(0)
    first.end()
    assert warning(vault, reader) == ""

    first.stop()
    assert warning(vault, reader)
    assert "Another" not in Talk(desk.root, "two", CODEX_CI="1").start("clear")
