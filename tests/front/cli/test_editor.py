"""With no body at a terminal, the user's editor opens."""

import os
import shlex
import subprocess
import sys

import pytest

from tests.support import COMMAND, Ran, write
from tests.tokens import fake_token

pty = pytest.importorskip("pty")
EDITOR = """\
import pathlib, sys
texts, draft = sorted(pathlib.Path(sys.argv[1]).glob("*.txt")), pathlib.Path(sys.argv[2])
draft.write_text(texts[0].read_text().replace("{before}", draft.read_text().partition("\\n")[0]))
texts[0].unlink()
"""


@pytest.fixture
def at_terminal(desk, tmp_path):
    def run(*texts, keys=""):
        folder = write(tmp_path / "my editor", {f"{n}.txt": t for n, t in enumerate(texts)})
        write(folder, {"edit.py": EDITOR})
        editor = shlex.join([sys.executable, str(folder / "edit.py"), str(folder)])
        keyboard, terminal = pty.openpty()
        os.write(keyboard, keys.encode())
        done = subprocess.run(
            [*COMMAND, "update", "Typed", "--date", "2026-03-04", "--vault", desk.root],
            stdin=terminal,
            capture_output=True,
            text=True,
            env={**os.environ, "EDITOR": editor, "TMPDIR": str(folder)},
            timeout=120,
        )
        os.close(keyboard)
        os.close(terminal)
        return Ran(done.returncode, done.stdout, done.stderr), list(folder.glob("vaultkit-*"))

    return run


def test_refused_text_is_offered_for_editing_again(desk, at_terminal):
    token = fake_token()
    ran, drafts = at_terminal(f"My long text\n{token}", "{before}\nIn 1Password", keys="y\n")
    assert (ran.code, drafts) == (0, [])
    assert "line 2" in ran.err and token not in ran.err
    assert desk.pushed("05-Sessions/2026-03-04-typed.md").endswith("My long text\nIn 1Password")


def test_text_that_is_given_up_on_is_kept_in_a_file(at_terminal):
    text = "---\nabout: Fix: it\n---\nMy long text"
    ran, (draft,) = at_terminal(text, keys="n\n")
    assert (ran.code, draft.read_text()) == (2, text)
    assert str(draft) in ran.err


def test_an_empty_body_cancels(desk, at_terminal):
    ran, drafts = at_terminal("\n")
    assert (ran.code, drafts) == (2, [])
    assert "typed" not in desk.read("Index.md")
