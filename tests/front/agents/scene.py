"""Recorded knowledge for the hooks to find, and a way to ask a hook as a client does."""

import json
import os
import time
from pathlib import Path

import pytest

from tests.content.handoffs.scene import commit
from tests.support import cli, git, write
from vaultkit.content.memory.claude.locate import memory_folder


def write_fact(project, name, body, **fields):
    lines = [f"{key}: {value}\n" for key, value in {"name": name, **fields}.items()]
    write(memory_folder(project), {f"{name}.md": f"---\n{''.join(lines)}---\n{body}\n"})
    return memory_folder(project) / f"{name}.md"


def stale_fact(project):
    """Return a fact that names a file which a later commit removed, and that commit."""
    days = [time.time() - back * 86_400 for back in (20, 10)]
    write(project, {"src/cart.py": "def total_price():\n    return 0\n"})
    git(project, "add", "-A")
    _commit_at(project, days[0])
    fact = write_fact(project, "cart", "Totals are in `src/cart.py`.")
    os.utime(fact, (days[1], days[1]))
    (project / "src/cart.py").unlink()
    return fact, commit(project, {"src/main.py": ""}, "Drop the cart")


def _commit_at(project, moment):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            patch.setenv(name, f"{int(moment)} +0000")
        git(project, "commit", "--amend", "--reset-author", "--no-edit")


def confirm_decision(vault, title="Store prices in cents", why="Floats drift", **options):
    proposal = vault.decide(title, why=why, consequence="Amounts are integers", **options)
    return vault.confirm(proposal.id, yes=True)


def ask_hook(name, **event):
    """Return the text that a hook adds to the agent's context."""
    ran = cli("hook", name, stdin=json.dumps({"cwd": str(Path.cwd()), **event}))
    assert (ran.code, ran.err) == (0, "")
    return ran.out and ran.json["hookSpecificOutput"]["additionalContext"]


def once_prepared(name, **event):
    """Ask until the hook has its answer. On a busy machine its first answer takes over a second."""
    for _ in range(10):
        if (said := ask_hook(name, **event)) and "Not checked" not in said:
            return said
        time.sleep(2)
    pytest.fail(f"The {name} hook said nothing.")


def reading(fact):
    return {"tool_name": "Read", "tool_input": {"file_path": str(fact)}}
