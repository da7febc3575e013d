"""A program written against the release keeps working: the surface is only ever added to."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def broken_promises(released, current):
    """The released lines that no longer hold."""
    now_required = dict(line.split(": ") for line in current if line.startswith("requires "))
    broken = []
    for line in released:
        if not line.startswith("requires "):
            if line not in current:
                broken.append(line)
            continue
        # Here it is the other way round: less may be required, and never more.
        name, required = line.split(": ")
        if name not in now_required:
            broken.append(line)
        elif not set(json.loads(now_required[name])) <= set(json.loads(required)):
            broken.append(f"{line}, and now {now_required[name]}")
    return broken


def test_commands_json_exit_codes_and_signatures_of_the_release_still_hold():
    done = subprocess.run(
        [sys.executable, HERE / "surface.py"], stdin=subprocess.DEVNULL, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    released = (HERE / "surface.txt").read_text(encoding="utf-8").splitlines()
    broken = broken_promises(released, done.stdout.decode().splitlines())
    assert not broken, "These held in the release, and no longer do:\n" + "\n".join(broken)


@pytest.mark.parametrize(
    ("current", "holds"),
    [
        (["--limit: default 10", "--kind: value", 'requires search: ["query"]'], True),
        (["--limit: default 10", "requires search: []"], True),
        (["--limit: default 20", 'requires search: ["query"]'], False),
        (['requires search: ["query"]'], False),
        (["--limit: default 10", 'requires search: ["query", "kind"]'], False),
        (["--limit: default 10"], False),
    ],
)
def test_an_addition_passes_and_a_removal_or_a_changed_default_fails(current, holds):
    released = ["--limit: default 10", 'requires search: ["query"]']
    assert (not broken_promises(released, current)) == holds
