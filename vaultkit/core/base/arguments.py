"""Checks on the folders and texts that commands are given."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import typed_path
from vaultkit.core.base.text import has_stray_bytes, split_lines

PathLike = str | os.PathLike[str]

# Leaves a whole handoff far below the size at which a note is no longer read.
MAX_TEXT_CHARS = 1_000_000


def paths_of(given: Iterable[PathLike] | PathLike) -> list[str]:
    """Return paths as a list. One path in place of a list must not be read letter by letter."""
    if isinstance(given, str | os.PathLike):
        return [os.fspath(given)]
    return [os.fspath(path) for path in given]


def texts_of(given: Iterable[str] | str) -> tuple[str, ...]:
    """Return the texts that are not blank. One text may stand in place of a list."""
    texts = [given] if isinstance(given, str) else given
    return tuple(text for text in texts if text.strip())


def existing_folder(given: PathLike | None) -> Path:
    folder = typed_path(given) if given else Path.cwd()
    if not folder.is_dir():
        raise VaultkitError(
            "no-repository",
            f"There is no folder at {folder}.",
            "Give the repository's path here, with --repo DIR.",
        )
    return folder.resolve()


def require_utf8(text: str, name: str) -> str:
    """Return a text that a command was given, or refuse it if it has stray bytes."""
    if not has_stray_bytes(text):
        return text
    line = next(n for n, line in enumerate(split_lines(text), 1) if has_stray_bytes(line))
    raise VaultkitError(
        "bad-encoding",
        f"{name} is not UTF-8 (line {line}).",
        "Convert it to UTF-8. For the body of `update`, you can instead name its encoding with "
        "--encoding, such as cp1252 or shift_jis.",
    )


def require_text(texts: Mapping[str, str], fix: str = "Give it some text.", more: str = "") -> None:
    """Refuse texts that are blank or too long. `more` may be blank, and counts to the limit."""
    if missing := [name for name, text in texts.items() if not text.strip()]:
        raise VaultkitError("missing-field", f"Missing or empty: {', '.join(missing)}.", fix)
    if len(more) + sum(map(len, texts.values())) > MAX_TEXT_CHARS:
        raise VaultkitError(
            "too-large",
            f"The text is longer than the limit of {MAX_TEXT_CHARS:,} characters.",
            "Put the bulk in a file, and name that file instead.",
        )
