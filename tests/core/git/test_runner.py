"""Git's pipes are watched in one way on Windows and in another elsewhere. Both are tried here."""

import os
import signal
import time

import pytest

from tests.support import git
from vaultkit.core.git import runner
from vaultkit.core.git.runner import Git, GitTimeout

pytestmark = pytest.mark.needs("posix")
LARGE = bytes(range(256)) * 8_000


@pytest.fixture(params=[True, False], ids=["one loop", "threads"])
def shell(request, home, monkeypatch):
    """Runs a script through git, as a hook would be."""
    monkeypatch.setattr(runner, "_CAN_WATCH_PIPES", request.param)
    git(home, "init")
    return lambda script, **options: Git(home).run("-c", f"alias.it=!{script}", "it", **options)


def test_more_than_a_pipe_holds_goes_in_and_comes_out(shell):
    output = shell("yes e | head -n 100000 >&2; cat", stdin=LARGE)
    assert (output.data, output.errors.split()) == (LARGE, ["e"] * 100_000)


def test_input_that_is_not_read_is_no_failure(shell):
    output = shell("echo no >&2; exit 3", stdin=LARGE, check=False)
    assert (output.code, output.data, output.errors) == (3, b"", "no")


def test_a_background_job_that_keeps_the_pipes_open_is_not_waited_for(shell):
    began = time.monotonic()
    job, last = shell("sleep 60 & echo $!; echo last").text.split()
    assert last == "last" and time.monotonic() - began < 30
    os.kill(int(job), signal.SIGTERM)


@pytest.mark.parametrize("script", ["sleep 60", "while echo more; do sleep 0.01; done"])
def test_the_time_limit_holds_while_input_waits_or_output_flows(shell, script):
    with pytest.raises(GitTimeout, match=r"no answer in 0\.1 s"):
        shell(script, stdin=LARGE, seconds=0.1)
