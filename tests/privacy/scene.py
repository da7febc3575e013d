"""What the tests of privacy share: a look at every object on a remote, and git-crypt."""

import shlex
import shutil
import subprocess

import pytest

from tests.content.memory.story import Agent
from tests.support import make_computer

needs_crypt = pytest.mark.skipif(not shutil.which("git-crypt"), reason="needs git-crypt")
PASSWORD = "Tr7!kqZ9vw2x"
FIELDS = {"agent": "claude", "status": "Half", "next": "Go on", "blockers": "none", "ran": "make"}


def everything_on(remote):
    """Every object in a repository, reachable or not, in lower case: texts, names and messages."""
    dump = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.check_output(dump, cwd=remote).decode(errors="replace").lower()


def has_left(computer, text):
    return text.lower() in everything_on(computer.remote)


def encrypt(computer, *patterns):
    computer.git("crypt", "init")
    rules = "".join(f"{pattern} filter=git-crypt diff=git-crypt\n" for pattern in patterns)
    computer.commit({".gitattributes": rules}, push=True)


def quick_start(agent):
    """The README's first steps."""
    agent.git("pull")
    result = agent.init(all_memory=True, auto_sync=True)
    agent.sync()
    return result


def other_vault(base, name, files):
    """Somebody's computer, with a vault that has a remote of its own."""
    (base / name).mkdir()
    return Agent.on(make_computer(base / name, name, name, files))


def advised(text):
    """The arguments of the first `vaultkit init` that a message advises."""
    return shlex.split(text.partition("`vaultkit init")[2].partition("`")[0])
