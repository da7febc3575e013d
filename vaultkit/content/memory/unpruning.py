"""Undoes a prune: the text leaves the archive for its former path, and gets its entry back."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from vaultkit.content.memory.agent import merge_both
from vaultkit.content.memory.archive import (
    LOG_NAME,
    add_to_log,
    archived_locally,
    is_local,
    local_archive,
    log_path,
)
from vaultkit.content.memory.entry_lines import lines_of, with_entry, with_line, without_lines
from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.layout import is_fact_name
from vaultkit.content.memory.mirror import Mirror
from vaultkit.content.memory.pruning import lift_tombstones
from vaultkit.content.memory.survey import SourceSurvey
from vaultkit.core.base.config import Settings
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.text import readable
from vaultkit.core.git.draft import Draft, Origin, digest
from vaultkit.core.git.privacy import Privacy

_LOGGED_MOVE = re.compile(r"- [\d-]+: `(.+?)` → `(.+?)`\. ")
_LOGGED_RETURN = re.compile(r"`restore` brought `(.+)` back from the archive\.$")
_LOGGED_LINE = re.compile(r"\(Its line in (.+?): `` (.+?) ``\)")


@dataclass(frozen=True)
class Pruned:
    """A note or fact in the archive. `lines` holds its entries, each with the index that had it."""

    path: str
    archived: str
    lines: tuple[tuple[str, str], ...] = ()


def pruned_notes(mirror: Mirror) -> list[Pruned]:
    """List what was pruned and can be brought back, in the order of pruning."""
    settings, draft = mirror.context.settings, mirror.draft
    facts = {
        tombstone.archived: Pruned(f"{place.folder}/{tombstone.name}", tombstone.archived)
        for place in mirror.places
        for tombstone in mirror.tombstones.of_source(place.key).values()
    }
    logged = []
    for line in _logged(draft, settings):
        if move := _LOGGED_MOVE.match(line):
            path, archived = move.groups()
            lines = tuple(_LOGGED_LINE.findall(line))
            if archived in facts:
                logged.append(replace(facts[archived], lines=lines))
            elif not settings.is_mirrored(path) and not path.startswith("."):
                logged.append(Pruned(path, archived, lines))
    in_history = [
        found
        for found in facts.values()
        if is_local(settings, found.archived) and _is_plain(found) and draft.is_free(found.archived)
        if mirror.versions.last_text(found.path)
    ]
    archived = (x for x in (*facts.values(), *logged) if _is_in_archive(draft, settings, x))
    return [*in_history, *archived]


def bring_back(draft: Draft, settings: Settings, pruned: Pruned) -> None:
    """Move a text from the archive to its former path, and log that."""
    privacy, is_kept_here = Privacy(draft), is_local(settings, pruned.archived)
    data = draft.working(pruned.archived)
    if data is None:  # it is in another machine's local archive
        data = privacy.last_committed(pruned.path) or b""
    present = draft.working(pruned.path)
    if present is not None and digest(present) != digest(data):
        raise VaultkitError(
            "name-taken",
            f"{pruned.archived} cannot come back, because another text is now at {pruned.path}.",
            "Prune or rename that one first.",
        )
    # Only what was committed is committed again. The rest comes back uncommitted, as it went.
    shared, origin = privacy.committed_text(pruned.archived), Origin(pruned.archived)
    if shared is None or privacy.why_not(origin, pruned.path, shared):
        shared, origin = privacy.last_committed(pruned.path), Origin(pruned.path)
        was_committed = any(
            x.endswith(archived_locally(pruned.path)) for x in _logged(draft, settings)
        )
        if not was_committed and digest(shared or b"") != digest(data):
            shared = None  # it is another note's, which had this name earlier
    if privacy.is_ignored(pruned.path):
        shared = None
    if shared is not None:
        is_same = digest(shared) == digest(data)
        draft.write(pruned.path, shared, origin, replaces=present if is_same else shared)
    if shared is None or not is_same:
        draft.keep(pruned.path, data)
    draft.write(pruned.archived, None, replaces=data)
    entry = f"`restore` brought `{pruned.path}` back from the archive."
    add_to_log(draft, settings, entry, is_private=is_kept_here and shared is None)


def revive_fact(survey: SourceSurvey, name: str, lines: tuple[tuple[str, str], ...]) -> None:
    """Lift the tombstones of the text that a fact's copy now has, and list the fact again."""
    draft, lifted = survey.draft, lift_tombstones(survey, name, survey.copy_hash(name))
    index = draft.read(survey.path(INDEX_NAME))
    if lifted and index is not None and name.lower().endswith(".md"):
        entries = [line.encode() for _, line in lines]
        draft.write(survey.path(INDEX_NAME), with_entry(index, name, entries, "back from a prune"))


def brought_back_notes(mirror: Mirror) -> list[str]:
    """List the notes that the log has coming back, so that a repeat finishes and is no error."""
    log = _logged(mirror.draft, mirror.context.settings)
    return [found[1] for found in map(_LOGGED_RETURN.search, log) if found]


def with_line_back(index: bytes, line: str, earlier: Iterable[bytes]) -> bytes:
    """Put a line back where an earlier version of the index had it, or else at the end."""
    if line in map(str.strip, lines_of(index)):
        return index
    for old in earlier:
        if found := [x for x in map(readable, lines_of(old)) if x.strip() == line]:
            return merge_both(without_lines(old, found), index, old) or with_line(index, line)
    return with_line(index, line)


def _logged(draft: Draft, settings: Settings) -> list[str]:
    """Return the lines of the shared log and the local one, in the order of their days."""
    logs = (log_path(settings), f"{local_archive(settings)}/{LOG_NAME}")
    lines = (line for log in logs for line in lines_of(draft.working(log) or b""))
    return sorted(lines, key=lambda line: line.partition(":")[0])


def _is_in_archive(draft: Draft, settings: Settings, pruned: Pruned) -> bool:
    is_inside = pruned.archived.startswith(f"{settings.archive}/")
    if not is_inside or not _is_plain(pruned):
        return False
    return not (draft.root / pruned.archived).is_symlink() and not draft.is_free(pruned.archived)


def _is_plain(pruned: Pruned) -> bool:
    return is_fact_name(pruned.archived) and is_fact_name(pruned.path)
