"""Writing a body in the user's editor. What they typed survives a refusal."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import typer

from vaultkit.core.base.errors import VaultkitError
from vaultkit.front.cli.output import say
from vaultkit.front.cli.typed import from_file

T = TypeVar("T")


def with_edited_body(use: Callable[[str], T]) -> T:
    descriptor, name = tempfile.mkstemp(prefix="vaultkit-", suffix=".md")
    os.close(descriptor)
    draft, keep = Path(name), False
    try:
        while True:
            keep = True
            _edit(draft)
            body = from_file(name).text
            if not body.strip():
                keep = False
                raise VaultkitError(
                    "cancelled", "The body is empty.", "Save some text in the editor."
                )
            try:
                result = use(body)
            except VaultkitError as error:
                say(f"error: {error}", color="red", stream=sys.stderr)
                if not typer.confirm("Edit your text again?", default=True, err=True):
                    keep = error.code != "secret"  # a refused secret stays in no file
                    raise VaultkitError(error.code, "Nothing was written.", error.fix) from error
            else:
                keep = False
                return result
    finally:
        if keep and draft.exists() and draft.stat().st_size:
            say(f"Your text is kept in {draft}; pass it with --file.", stream=sys.stderr)
        else:
            draft.unlink(missing_ok=True)


def _edit(draft: Path) -> None:
    is_windows = sys.platform == "win32"
    editor = os.getenv("VISUAL") or os.getenv("EDITOR") or ("notepad" if is_windows else "vi")
    fix = "Set EDITOR to your editor, or pass --body or --file."
    try:
        words = [word.strip('"') for word in shlex.split(editor, posix=not is_windows)]
        # With --json, stdout may be a pipe, which is no place for an editor's screen.
        code = subprocess.run([*words, draft], stdout=None if sys.stdout.isatty() else 2).returncode
    except (OSError, ValueError) as error:
        raise VaultkitError("no-editor", f"The editor `{editor}` did not start.", fix) from error
    if code:
        raise VaultkitError("cancelled", f"The editor `{editor}` exited with {code}.", fix)
