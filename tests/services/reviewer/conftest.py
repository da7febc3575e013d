import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.content.handoffs.conftest import shop, vault
from tests.support import write

__all__ = ["shop", "vault"]


class StandIn:
    def __init__(self, folder):
        self.folder = folder
        program = [sys.executable, "-IS", str(Path(__file__).with_name("stand_in.py")), str(folder)]
        for agent in ("claude", "codex"):
            write(folder, {agent: f'#!/bin/sh\nexec {shlex.join(program)} {agent} "$@"\n'})
            (folder / agent).chmod(0o755)
        self.plans("honest")

    def plans(self, *steps):
        """Forget the calls so far. The last step is repeated."""
        write(self.folder, {"plan.json": json.dumps(steps), "calls.jsonl": ""})

    @property
    def calls(self):
        return list(map(json.loads, (self.folder / "calls.jsonl").read_text().split("\n")[:-1]))

    @property
    def lines_sent(self):
        return [[one["lines"][0] for one in call["passages"]] for call in self.calls]


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return StandIn(tmp_path / "bin")


def wait_until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] in (b"", b"Z")
