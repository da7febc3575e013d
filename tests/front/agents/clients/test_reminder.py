"""The reminder and the warning of a second agent, in both real clients."""

import fcntl
import json
import os
import shlex
import signal
import struct
import subprocess
import termios
import threading
from contextlib import contextmanager, suppress

import pytest

from tests.content.handoffs.scene import FIELDS
from tests.front.agents.clients.programs import PROGRAMS
from tests.front.agents.clients.scripted_model import Call, text_of
from tests.front.agents.conversation import lines
from tests.front.agents.waiting import eventually
from tests.support import COMMAND, write
from vaultkit.services.setup.clients import setup_client

pytestmark = [pytest.mark.clients, pytest.mark.parametrize("client", ["claude", "codex"])]
ASKED = "the conversation has written no note or handoff"
WARNED = "a worktree of your own"
HANDOFF = Call("mcp__vaultkit__handoff", {"task": "Add tax", **FIELDS})
BRIEF = Call("mcp__vaultkit__brief", {})
MAY_EDIT = ("--permission-mode", "acceptEdits")


def work(client, path):
    if client == "claude":
        return Call("Write", {"file_path": str(path), "content": lines(40)})
    return Call("exec_command", {"cmd": f"seq 40 > {path.name}"})


def set_up(programs, client, **options):
    setup_client(client, **options)
    if client == "codex":
        programs.trust_codex_hooks()


def headless(programs, client, *script, resume=False, prompt="Carry on."):
    if client == "claude":
        options = (*MAY_EDIT, *["--continue"] * resume)
        return programs.claude(*script, prompt=prompt, options=options)
    args = ("exec", *["resume", "--last"] * resume, prompt)
    return programs.converse(script, prompt, "codex", *args)


@contextmanager
def on_a_terminal(programs, client, home, folder, *script):
    """Start a client's own screen with a prompt, and yield its process."""
    if client == "claude":
        state = json.loads((home / ".claude.json").read_text()) | {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [programs.env["ANTHROPIC_API_KEY"]]},
            "projects": {str(folder): {"hasTrustDialogAccepted": True}},
        }
        write(home, {".claude.json": json.dumps(state)})
    else:
        with programs.codex_config.open("a") as config:
            config.write(f'\n[projects.{json.dumps(str(folder))}]\ntrust_level = "trusted"\n')
    programs.model.script, programs.model.prompt = list(script), "Add tax."
    # Codex's shared server would outlive the test.
    options = MAY_EDIT if client == "claude" else ("--no-daemon",)
    screen, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 40, 140, 0, 0))

    def watch():
        with suppress(OSError):
            while shown := os.read(screen, 65_536):
                if b"\x1b[6n" in shown:  # where is the cursor?
                    os.write(screen, b"\x1b[1;1R")

    threading.Thread(target=watch, daemon=True).start()
    with subprocess.Popen(
        [PROGRAMS / client, *options, "Add tax."],
        env=programs.env | {"TERM": "xterm-256color"},
        start_new_session=True,
        **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
    ) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            os.close(terminal)


def test_a_headless_run_prints_what_it_would_without_the_hook(vault, shop, programs, client):
    set_up(programs, client)

    said = headless(programs, client, work(client, shop / "tax.py"), "The answer.")

    answer = json.loads(said.printed)["result"] if client == "claude" else said.printed.strip()
    assert answer == "The answer." and ASKED not in said.last and (shop / "tax.py").exists()


def test_an_unattended_run_is_asked_once_also_after_a_resume(vault, shop, programs, client):
    set_up(programs, client, unattended=True)

    said = headless(programs, client, work(client, shop / "tax.py"), "The answer.", "No note.")
    resumed = headless(programs, client, work(client, shop / "vat.py"), "More.", resume=True)

    assert [ASKED in text_of(request) for request in said.requests] == [False, False, True]
    assert "No note." in resumed.first and len(resumed.requests) == 2


def test_a_handoff_by_the_server_settles_only_its_own_conversation(
    home, vault, shop, programs, client
):
    set_up(programs, client, unattended=True)
    with on_a_terminal(programs, client, home, shop, "Reading."):
        eventually(lambda: not programs.model.script)

        said = headless(programs, client, work(client, shop / "tax.py"), BRIEF, HANDOFF, "Over.")

    assert ASKED not in said.last and "05_handoffs" in said.last
    settled = [json.loads(path.read_text()) for path in home.rglob("conversations/*")]
    assert [one["is_settled"] for one in settled if one["client"]["is_headless"]] == [True]
    assert len(settled) == 2


def test_a_person_s_agent_is_asked_and_others_are_warned_until_it_is_killed(
    home, vault, shop, programs, client
):
    set_up(programs, client)
    script = (work(client, shop / "tax.py"), BRIEF, "The answer.", "No note.")

    with on_a_terminal(programs, client, home, shop, *script):
        eventually(lambda: ASKED in text_of(programs.model.requests))
        assert WARNED not in text_of(programs.model.requests)
        second = headless(programs, client).first

    live = {"claude": "Claude Code conversation is live", "codex": "Codex conversation is probably"}
    assert live[client] in second and WARNED in second
    assert WARNED not in headless(programs, client).first


def test_a_subagent_is_not_warned_of_its_own_conversation(home, vault, shop, programs, client):
    set_up(programs, client, unattended=True)
    if client == "claude":
        task = {"description": "Look", "prompt": "Look.", "run_in_background": False}
        start = [Call("Agent", task)]
        command = Call("Bash", {"command": "vaultkit brief"})
    else:
        task = {"task_name": "look", "message": "Look.", "fork_turns": "none"}
        start = [Call("spawn_agent", task, namespace="collaboration")]
        command = Call(
            "exec_command", {"cmd": shlex.join([*COMMAND, "brief"]), "yield_time_ms": 30_000}
        )
    wait = Call("wait_agent", {"timeout_ms": 60_000}, namespace="collaboration")
    steps = {True: [work(client, shop / "tax.py"), *start], False: [BRIEF, command]}
    steps[True] += [wait] * (client == "codex")

    def next_step(request):
        programs.model.requests.append(request)
        own = steps["Add tax." in text_of(request)]
        return own.pop(0) if own else "Done."

    programs.model.next_step = next_step
    said = headless(programs, client, prompt="Add tax.")

    *_, to_subagent = (text for text in map(text_of, said.requests) if "Add tax." not in text)
    assert to_subagent.count("Uncommitted: tax.py") >= 2 and ASKED not in to_subagent
    assert WARNED not in text_of(said.requests) and ASKED in said.last
