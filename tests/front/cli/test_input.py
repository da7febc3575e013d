"""Text reaches a note whole, however it is handed over, and the user learns what was saved."""

import os
import signal
import subprocess
import time

import pytest

from tests.support import COMMAND, cli, git, write
from vaultkit import Vault, VaultkitError

posix_only = pytest.mark.needs("posix")
SECRET = "The password is `hunter2!x`"


def test_a_dash_reads_the_body_from_stdin(desk, home):
    note = desk.cli("update", "T", "--body", "-", "--json", stdin="From a pipe.").json["note"]
    assert "From a pipe." in desk.pushed(note)
    ran = desk.cli("remember", "T", "--type", "user", "--body", "-", "--json", stdin="Piped fact.")
    assert "Piped fact." in (home / ran.json["path"]).read_text()
    assert cli("ask", "-", "--repo", home, stdin="Piped question?").code == 0
    assert cli("answer", "Q1", "-", "--repo", home, stdin="Piped answer.").code == 0
    assert all(f"Piped {w}" in (home / "ASK.md").read_text() for w in ("question", "answer"))


@pytest.mark.parametrize(("text", "encoding"), [("Привет", "cp1251"), ("日本語。", "shift_jis")])
def test_a_named_encoding_is_read(desk, home, text, encoding):
    write(home, {"body.txt": text.encode(encoding)})
    ran = desk.cli("update", "T", "--file", "body.txt", "--encoding", encoding, "--json")
    assert text in desk.pushed(ran.json["note"]) and ran.json["warnings"] == []


def test_text_that_is_not_utf_8_is_refused_with_the_way_out(desk):
    ran = desk.cli("update", "T", "--file", "-", "--json", stdin="Tea\ncafé".encode("cp1252"))
    assert ran.json["error"]["message"] == "Standard input is not UTF-8 (line 2)."
    assert ran.code == 2 and "--encoding" in ran.json["error"]["fix"]


def test_stray_bytes_in_any_text_argument_are_refused(desk):
    vault = Vault(desk.root)
    for call in (
        lambda: vault.update("Caf\udce9", "Body"),
        lambda: vault.remember("Tea", type="user", body="caf\udce9"),
        lambda: vault.handoff("Task", ran=["ls caf\udce9"]),
        lambda: Vault.log("caf\udce9"),
    ):
        with pytest.raises(VaultkitError, match="is not UTF-8"):
            call()
    assert desk.git("rev-list", "--count", "HEAD") == "1"


@pytest.mark.parametrize("options", [(), ("--encoding", "utf-8"), ("--encoding", "klingon")])
def test_text_that_would_lose_a_byte_is_refused(desk, options):
    data = "日本語。".encode("shift_jis")
    ran = desk.cli("update", "T", "--file", "-", "--json", *options, stdin=data)
    assert (ran.code, ran.json["error"]["code"]) == (2, "bad-encoding")
    assert desk.git("rev-list", "--count", "HEAD") == "1"


def test_init_on_an_instance_acts_on_that_vault(desk, home):
    Vault.init(desk.root)
    other = write(home / "other", {"Index.md": "# Index\n"})
    assert Vault("~/other").init().vault == other and (other / "vaultkit.toml").exists()
    assert Vault(other).init(desk.root).vault == desk.root


def test_the_advice_on_a_false_alarm_works(desk):
    desk.commit({"vaultkit.toml": 'allow_secrets = ["05-Sessions"]\n'})
    assert SECRET in desk.pushed(desk.do("update", "Sandbox", SECRET).note)
    with pytest.raises(VaultkitError) as refusal:
        desk.do("update", SECRET, "A title also goes into the index.")
    assert "allow_secrets" not in refusal.value.fix


def test_dismiss_takes_a_bare_name(desk):
    desk.commit({"A/Loose.md": "x\n", "A/Twin.md": "x\n", "B/Twin.md": "x\n"})
    assert desk.do("dismiss", "orphan", "loose").subject == "A/Loose.md"
    with pytest.raises(VaultkitError, match=r"A/Twin\.md or B/Twin\.md"):
        desk.do("dismiss", "orphan", "Twin")


def redirected(redirection, *args):
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *COMMAND, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True)


@posix_only
@pytest.mark.parametrize("redirection", [">&-", "1</dev/null"])
def test_without_stdout_the_result_goes_to_stderr(desk, redirection):
    done = redirected(redirection, "update", "T", "--body", "b", "--vault", desk.root)
    assert done.returncode == 0
    assert "Standard output" in done.stderr and "Wrote and linked" in done.stderr


@posix_only
def test_a_closed_stdin_is_named(home):
    done = redirected("<&-", "log", "-", "--repo", home)
    assert done.returncode == 2 and "Standard input is closed" in done.stderr


@posix_only
def test_ctrl_c_says_that_the_note_is_queued(desk, home):
    hook = desk.root / ".git/hooks/pre-commit"
    hook.write_text(f"#!/bin/sh\ntouch '{home}/started'\nsleep 60\n")
    hook.chmod(0o755)
    process = subprocess.Popen(
        [*COMMAND, "update", "Kept", "--body", "b", "--vault", desk.root],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (home / "started").exists() and process.poll() is None:
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGINT)
    assert "saved and queued" in process.communicate()[1] and process.returncode == 130
    hook.unlink()
    desk.do("sync")
    assert "-kept.md" in git(desk.remote, "ls-tree", "-r", "HEAD")


def test_an_empty_pipe_is_named(desk):
    ran = desk.cli("update", "T", "--body", "-", "--json", stdin="")
    assert ran.json["warnings"] == ["Standard input was empty."]
