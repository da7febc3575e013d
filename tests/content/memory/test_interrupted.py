"""Writes to agent memory while the agent writes too, and runs that are killed part of the way."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from itertools import count

import pytest

from tests.content.memory.conftest import correct_tea_on_both, share_them
from tests.content.memory.story import MIRROR
from tests.soak.size import IS_LONG
from tests.support import PROJECT, snapshot, state_in
from vaultkit import VaultkitError
from vaultkit.content.memory.journal import JournalEntry, journaled
from vaultkit.front.agents.session_end import background_sync
from vaultkit.front.agents.worker import start_worker
from vaultkit.services.saving.mirroring import RestoreJob


@contextmanager
def appending_to(index):
    """Append a line every 10 ms, as a busy agent would."""
    lines, stop = [], threading.Event()

    def append():
        for number in count():
            with index.open("a") as file:
                file.write(f"The agent's line {number}.\n")
            lines.append(f"The agent's line {number}.")
            if stop.wait(0.01):
                return

    thread = threading.Thread(target=append)
    thread.start()
    try:
        yield lines
    finally:
        stop.set()
        thread.join()


def test_no_line_is_lost_that_the_agent_writes_meanwhile(desk, laptop, shared):
    laptop.learn(tea="black\n", new="text\n")
    laptop.edit_index("about tea", "no longer green")
    laptop.sync()
    with appending_to(desk.memory / "MEMORY.md") as lines:
        for number in range(10):
            desk.do("remember", f"Rule {number}", type="feedback", body=f"Body {number}.")
            time.sleep(0.01)
        desk.do("remember", "Host", type="reference", body="Elm.", replaces="host")
        desk.do("prune", "port", reason="Old")
        desk.do("restore")
    index = desk.loads("MEMORY")
    assert sorted(line for line in index.splitlines() if line in lines) == sorted(lines)
    assert all(index.count(f"(feedback_rule_{number}.md)") == 1 for number in range(10))
    assert "no longer green" in index and "(new.md)" in index and "(port.md)" not in index


def test_what_a_write_displaces_is_kept(desk, laptop, shared):
    laptop.learn(tea="black\n")
    laptop.forget("port")
    laptop.sync()
    desk.do("restore")
    kept = snapshot(state_in(desk.home) / "displaced").values()
    assert {b"green\n", b"5432\n"} <= set(kept)


def prepare_restore(desk, laptop):
    share_them(desk, laptop)
    desk.learn(tea="black\n", new="text\n")
    desk.forget("port")
    desk.sync()


def prune_tea(desk, laptop):
    share_them(desk, laptop)
    laptop.do("prune", "tea", reason="Old")


REPLACE = ("remember", "Tea", "--type", "user", "--body", "Black.", "--replaces", "tea")
KILLED = {
    "resolve": (correct_tea_on_both, ("resolve", "tea", "--keep", "desk"), {"tea": "black\n"}),
    "restore": (prepare_restore, ("restore",), {"tea": "black\n", "new": "text\n", "port": None}),
    "prune": (share_them, ("prune", "tea", "Topic", "--reason", "Old"), {"tea": None}),
    "remember": (share_them, REPLACE, {"tea": None}),
    "unprune": (prune_tea, ("restore", "tea"), {"tea": "green\n"}),
}


def stumble(agent, step, arguments):
    """Run a command that is killed at one of its writes. Returns how many it would have made."""
    script = PROJECT / "tests/soak/stumbling.py"
    command = [sys.executable, script, "kill", str(step), *arguments, "--vault", agent.root]
    done = subprocess.run(command, env=os.environ | agent.env, capture_output=True, text=True)
    with suppress(IndexError, ValueError):
        return int(done.stderr.split()[-1])
    assert done.returncode == -signal.SIGKILL, done.stderr
    return None


@pytest.mark.needs("posix")
@pytest.mark.parametrize("name", KILLED)
def test_a_killed_command_is_finished_by_running_it_again(desk, laptop, name, monkeypatch):
    prepare, arguments, wanted = KILLED[name]
    prepare(desk, laptop)
    start_again = [laptop.back_up(), laptop.back_up(laptop.remote)]
    monkeypatch.chdir(laptop.home)
    steps = stumble(laptop, 0, arguments)
    for step in range(1, steps + 1) if IS_LONG else [steps * 7 // 10]:
        for put_back in start_again:
            put_back()
        monkeypatch.chdir(laptop.home)
        stumble(laptop, step, arguments)
        if step % 3:
            laptop.sync()
        was_done = {fact: laptop.loads(fact) for fact in wanted} == wanted
        ran = laptop.run(*arguments)
        # A `resolve` that was killed after its last write has left no conflict to resolve.
        is_rightly_refused = was_done and "has no mirror conflict" in ran.err
        assert ran.code == 0 or is_rightly_refused, (step, ran.err)
        assert {fact: laptop.loads(fact) for fact in wanted} == wanted, step
        listed = re.findall(r"\((\w+)\.md\)", laptop.loads("MEMORY"))
        assert sorted(listed) == sorted(laptop.facts()), step
        assert laptop.sync().finished and laptop.git("status", "--porcelain") == "", step
        assert {code for code, _ in laptop.told()} <= {"mirror-orphan"}, step
        assert laptop.copy("host") == laptop.loads("host") == "oak\n", step


def seen_on(agent):
    """The agent's facts and index, and the vault's files, apart from times of day and records."""
    files = snapshot(agent.memory) | {f"vault/{p}": d for p, d in snapshot(agent.root).items()}
    return {
        path: re.sub(rb"\d\d:\d\d(:[\d.]+)?", b"", data)
        for path, data in files.items()
        if ".vaultkit/machines" not in path
    }


@pytest.mark.needs("posix")
@pytest.mark.parametrize("name", KILLED)
def test_a_killed_command_is_finished_by_the_next_write(desk, laptop, name, monkeypatch):
    prepare, arguments, _ = KILLED[name]
    prepare(desk, laptop)
    put_backs = [laptop.back_up(), laptop.back_up(laptop.remote)]

    def start_again():
        for put_back in put_backs:
            put_back()
        monkeypatch.chdir(laptop.home)

    laptop.sync()
    not_begun = seen_on(laptop)
    start_again()
    steps = stumble(laptop, 0, arguments)
    laptop.sync()
    done, finished = seen_on(laptop), 0
    assert done != not_begun
    for step in range(1, steps + 1) if IS_LONG else [steps * 6 // 10, steps * 8 // 10]:
        start_again()
        stumble(laptop, step, arguments)
        was_begun = any("has not finished" in f.message for f in laptop.do("check").findings)
        result = laptop.sync()
        assert result.finished, (step, result.warnings)
        assert was_begun == any("had been killed" in warning for warning in result.warnings), step
        # Only a kill before the first write, or after the last, leaves nothing to finish.
        assert seen_on(laptop) in ([done] if was_begun else [not_begun, done]), step
        assert not any("killed" in warning for warning in laptop.sync().warnings), step
        finished += was_begun
    assert finished


def kill_once_begun(agent, *arguments):
    steps = count(1)
    while not (notes := list(agent.home.rglob("begun/[0-9]*.json"))):
        assert stumble(agent, next(steps), arguments) is None
    return notes[0]


@pytest.mark.needs("posix")
def test_finishing_a_prune_spares_another_note_of_that_name(desk, mirrored):
    desk.commit({"Deep/Topic.md": "Another\n"})
    note = kill_once_begun(desk, "prune", desk.root / "Topic.md", "--reason", "Old")
    stored = note.read_bytes()
    desk.do("update", "Work", "Text")
    note.write_bytes(stored)  # as if that run had been killed just before its end
    assert desk.sync().finished and not note.exists()
    assert (desk.root / "Deep/Topic.md").exists() and not (desk.root / "Topic.md").exists()


@pytest.mark.needs("posix")
def test_a_command_that_cannot_be_finished_blocks_nothing(desk, mirrored):
    shop = desk.home / "shop"
    shop.mkdir()
    note = kill_once_begun(desk, "remember", "Tea", "--type=user", "--body=Black.", "--repo", shop)
    desk.do("sync", dry_run=True)
    shop.rmdir()
    result = desk.do("update", "Work", "Text")
    assert result.pushed and any(f"delete {note}" in warning for warning in result.warnings)
    shop.mkdir()
    desk.sync()
    assert not note.exists() and len(list(desk.home.glob(".claude/**/user_tea.md"))) == 1


@pytest.mark.needs("posix")
def test_status_tells_of_a_killed_command_and_the_background_sync_finishes_it(desk, mirrored):
    note = kill_once_begun(desk, "prune", desk.root / "Topic.md", "--reason", "Old")
    assert any("has not finished" in warning for warning in desk.do("status").warnings)
    with desk.active():
        start_worker(background_sync, str(desk.root)).wait()
    assert not note.exists() and not (desk.root / "Topic.md").exists()


def test_a_command_that_still_runs_is_left_alone(desk, mirrored):
    begun = JournalEntry("prune", "Topic.md", {"reasons": {"Topic.md": "Old"}}, push=True)
    with desk.active(), journaled(desk.root.resolve(), begun):
        assert any("has not finished" in f.message for f in desk.do("check").findings)
        assert desk.run("sync").code == 0
    assert (desk.root / "Topic.md").exists() and not list(desk.home.rglob("begun/*"))


def test_resolve_that_stopped_before_the_agents_part_finishes(desk, laptop, conflict, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RestoreJob, "__call__", lambda *_: signal.default_int_handler(2, None))
        laptop.do("resolve", "tea", "both")
    laptop.sync()
    assert laptop.loads("tea") == "white\n"
    result = laptop.do("resolve", "tea.conflict-laptop", "both")
    assert result.kept == (f"{MIRROR}/tea.md", f"{MIRROR}/tea-laptop.md")
    assert (laptop.loads("tea"), laptop.loads("tea-laptop")) == ("black\n", "white\n")
    with pytest.raises(VaultkitError, match="no mirror conflict"):
        laptop.do("resolve", "tea", "both")
