"""Nothing is deleted from a vault: it is moved to the archive, with one dated line in the log."""

import datetime

from vaultkit.config import Settings
from vaultkit.gitsync.draft import Draft, digest, writable
from vaultkit.memory.entry_lines import with_line
from vaultkit.memory.layout import with_suffix
from vaultkit.notes.names import numbered
from vaultkit.text import one_line

_LOG_START = b"# Prune log\n\nWhat was moved to the archive, and why.\n\n"


def log_path(settings: Settings) -> str:
    return f"{settings.archive}/Prune log.md"


def archive(
    draft: Draft, settings: Settings, path: str, data: bytes, why: str, *, replaced: bool = False
) -> str:
    """Archive a text from `path` and return its new path.

    A replaced text gets a dated name, so that links stay on the live one.
    """
    today = datetime.date.today()
    name = with_suffix(path, f".{today}") if replaced else path
    wanted = f"{settings.archive}/{name}"
    writable(draft.root, wanted)
    place = next(
        name
        for name in numbered(wanted)
        if draft.is_free(name) or digest(draft.working(name) or b"\0") == digest(data)
    )
    writable(draft.root, log_path(settings))  # refuse before the draft holds half of this
    draft.write(place, data)
    add_to_log(draft, settings, f"`{path}` → `{place}`. {one_line(why)}")
    return place


def add_to_log(draft: Draft, settings: Settings, text: str) -> None:
    """Add a dated line to the prune log."""
    log = draft.read(log_path(settings))
    untracked = draft.working(log_path(settings)) if log is None else None
    log = log or untracked or _LOG_START
    line = f"- {datetime.date.today()}: {text}"
    draft.write(log_path(settings), with_line(log, line), replaces=untracked)
