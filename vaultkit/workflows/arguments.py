"""Checks on the folders and texts that the continuity commands are given."""

import os
from collections.abc import Mapping
from pathlib import Path

from vaultkit.continuity.journal import AGENT, ASK, NOTES
from vaultkit.errors import VaultkitError
from vaultkit.files import typed_path

# Leaves a whole handoff far below the size at which a note is no longer read.
MAX_TEXT_CHARS = 1_000_000


def existing_folder(given: Path | None) -> Path:
    folder = typed_path(given) if given else Path.cwd()
    if not folder.is_dir():
        raise VaultkitError(
            "no-repository",
            f"There is no folder at {folder}.",
            "Give the repository's path here, with --repo DIR.",
        )
    return folder.resolve()


def agent_folder(repo: Path | None) -> Path | None:
    """The top of the repository, unless the folder itself is an agent's or was asked for."""
    start = existing_folder(repo)
    if (start / AGENT).is_file():
        return start
    top = next((f for f in (start, *start.parents) if os.path.lexists(f / ".git")), None)
    is_meant = repo is not None or any((start / name).is_file() for name in (NOTES, ASK))
    return top or (start if is_meant else None)


def require_text(texts: Mapping[str, str], fix: str = "Give it some text.", more: str = "") -> None:
    """Refuse, by name, those that are blank. `more` is optional text that counts to the limit."""
    if missing := [name for name, text in texts.items() if not text.strip()]:
        raise VaultkitError("missing-field", f"Missing or empty: {', '.join(missing)}.", fix)
    if len(more) + sum(map(len, texts.values())) > MAX_TEXT_CHARS:
        raise VaultkitError(
            "too-large",
            f"The text is longer than the limit of {MAX_TEXT_CHARS:,} characters.",
            "Put the bulk in a file, and name that file instead.",
        )
