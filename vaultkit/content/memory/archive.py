"""Nothing is deleted from a vault: it is moved to the archive, with one dated line in the log.

What may not be committed there goes to the archive's local part, which git ignores.
"""

import datetime
from collections.abc import Sequence

from vaultkit.content.memory.entry_lines import lines_of, with_line
from vaultkit.content.memory.layout import with_suffix
from vaultkit.core.base.config import Settings
from vaultkit.core.base.text import one_line, readable
from vaultkit.core.git.draft import SENT, Draft, Origin, digest, writable
from vaultkit.core.git.privacy import Privacy
from vaultkit.core.notes.names import numbered
from vaultkit.core.secrets.detect import mask_secrets

LOG_NAME = "Prune log.md"
_LOG_START = b"# Prune log\n\nWhat was moved to the archive, and why.\n\n"
Quote = tuple[str, str]  # an index's path, and the line that it had for the note


def log_path(settings: Settings) -> str:
    return f"{settings.archive}/{LOG_NAME}"


def local_archive(settings: Settings) -> str:
    return f"{settings.archive}/_local"


def is_in_local_archive(settings: Settings, place: str) -> bool:
    return place.startswith(f"{local_archive(settings)}/")


def archived_locally(path: str) -> str:
    """Return the shared log's entry for a committed note that went to a local archive."""
    return f"`{path}` is archived only on the machine that moved it."


def archive(
    draft: Draft,
    settings: Settings,
    path: str,
    data: bytes,
    why: str,
    *,
    replaced: bool = False,
    project: str = "",
    quotes: Sequence[Quote] = (),
) -> str:
    """Archive a text from `path` and return its new path.

    A replaced text gets a dated name, so that links stay on the live one. `project` says that the
    text is from that project's agent memory. The log keeps the `quotes`, which may say more than
    the note does.
    """
    privacy, origin = Privacy(draft), Origin(path, project)
    name = with_suffix(path, f".{datetime.date.today()}") if replaced else path
    place = _free_place(draft, f"{settings.archive}/{name}", data)
    writable(draft.root, log_path(settings))  # refuse before the draft holds half of this
    # As with `git mv`, a note's uncommitted edits move with it and stay uncommitted.
    is_from_disk = not project and data == draft.disk.read(path)
    shared = privacy.committed_text(path) if is_from_disk else data
    if shared is None or privacy.is_ignored(place) or privacy.why_not(origin, place, shared):
        place = _free_place(draft, f"{local_archive(settings)}/{name}", data)
        _keep(draft, settings, place, data)
        if privacy.is_committed(path):
            add_to_log(draft, settings, archived_locally(path))
    else:
        draft.write(place, shared, origin, replaces=None if shared == data else shared)
        if shared != data:
            draft.keep(place, data)
    entry = f"`{path}` → `{place}`. {one_line(why)}"
    add_to_log(draft, settings, entry, quotes, is_private=is_in_local_archive(settings, place))
    return place


def add_to_log(
    draft: Draft,
    settings: Settings,
    text: str,
    quotes: Sequence[Quote] = (),
    *,
    is_private: bool = False,
) -> None:
    """Add a dated line to the prune log. What that may not hold goes to the local log."""
    privacy, path = Privacy(draft), log_path(settings)
    log = draft.read(path)
    if log is None or not privacy.is_committed(path):
        is_private |= draft.disk.read(path) is not None or privacy.is_ignored(path)
    # Masking is stricter than a scan where stray bytes have been replaced, as in these lines.
    shared = [
        (index, line)
        for index, line in quotes
        if not (privacy.why_not(Origin(index), path, b"") or mask_secrets(line) != line)
    ]
    if not is_private:
        origins = [SENT, *(Origin(index) for index, _ in shared)]
        draft.write(path, with_line(log or _LOG_START, _log_line(text, shared)), *origins)
    if is_private or len(shared) < len(quotes):
        local, line = f"{local_archive(settings)}/{LOG_NAME}", _log_line(text, quotes)
        log = draft.working(local) or _LOG_START
        # A commit that failed, and is tried again, has written the line already.
        _keep(draft, settings, local, log if lines_of(log)[-1:] == [line] else with_line(log, line))


def _log_line(text: str, quotes: Sequence[Quote]) -> str:
    quoted = (f" (Its line in {index}: `` {readable(line.strip())} ``)" for index, line in quotes)
    return f"- {datetime.date.today()}: {text}{''.join(quoted)}"


def _keep(draft: Draft, settings: Settings, place: str, data: bytes) -> None:
    folder = local_archive(settings)
    draft.keep_ignored(folder, place.removeprefix(f"{folder}/"), data)


def _free_place(draft: Draft, wanted: str, data: bytes) -> str:
    writable(draft.root, wanted)
    return next(
        name
        for name in numbered(wanted)
        if draft.is_free(name) or digest(draft.working(name) or b"\0") == digest(data)
    )
