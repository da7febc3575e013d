"""`link`: add the session notes that the index lacks."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from vaultkit.audit.sessions import unlinked_sessions
from vaultkit.audit.survey import Survey
from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.files import read_note
from vaultkit.gitsync.change import Change, IndexEntry
from vaultkit.gitsync.draft import Draft
from vaultkit.gitsync.objects import ignored_paths
from vaultkit.notes.names import date_in, stem_of
from vaultkit.notes.properties import properties_of
from vaultkit.results import WriteResult
from vaultkit.sessions.linking import linked_notes, read_indexes
from vaultkit.sessions.note import title_of
from vaultkit.text import decode, plural, readable
from vaultkit.workflows.include import Includes
from vaultkit.workflows.naming import find_note
from vaultkit.workflows.rules import VaultRules
from vaultkit.workflows.save import save


@dataclass(frozen=True, kw_only=True)
class LinkResult(WriteResult):
    linked: tuple[str, ...] = ()


def link(
    context: Context,
    notes: Sequence[str | os.PathLike[str]],
    *,
    include: Sequence[str | os.PathLike[str]],
    push: bool,
    dry_run: bool,
) -> LinkResult:
    includes = Includes(context)
    includes.add_named(include)
    includes.require_index()
    wanted = _wanted(context, includes, notes)
    entries = [_entry(context, path) for path in wanted]
    entries.sort(key=lambda entry: (entry.date or "9", entry.path))
    # A rehearsal finds the names that Obsidian cannot link to.
    draft = Draft(context.root)
    unlinkable = VaultRules(context).apply(Change("", entries=tuple(entries)), draft).warnings
    linked = linked_notes(read_indexes(draft, context.settings))
    entries = [entry for entry in entries if entry.path in linked]
    includes.add_untracked(entry.path for entry in entries)
    message = f"vaultkit: link {plural(len(entries), 'session')} from the index"
    change = Change(message, edits=tuple(includes.edits.values()), entries=tuple(entries))
    has_work = bool(change.edits or change.entries)
    result = save(
        context, change if has_work else None, push=push, dry_run=dry_run, repo=includes.repo
    ).result
    result = replace(
        result,
        finished=result.finished and not unlinkable,
        warnings=(*includes.warnings, *unlinkable, *result.warnings),
    )
    return LinkResult(linked=tuple(entry.path for entry in entries), **vars(result))


def _wanted(
    context: Context, includes: Includes, notes: Sequence[str | os.PathLike[str]]
) -> list[str]:
    settings = context.settings
    if not notes:
        unlinked = unlinked_sessions(Survey(context, warnings=includes.warnings))
        quiet = {path for path in unlinked if settings.is_dismissed("unlinked-session", path)}
        ignored = ignored_paths(includes.repo, unlinked) if includes.repo else set()
        includes.warnings += [f"{path} was not linked: git ignores it." for path in ignored - quiet]
        return [path for path in unlinked if path not in quiet | ignored]
    named = list(dict.fromkeys(find_note(context, note) for note in notes))
    for path in named:
        if not settings.is_session(path):
            raise VaultkitError(
                "not-a-session",
                f"{path} is not a session note.",
                f"Move it into {settings.sessions}/, or link it by hand.",
            )
    linked = linked_notes(read_indexes(Draft(context.root), settings))
    includes.warnings += [f"{path} is already linked." for path in named if path in linked]
    return [path for path in named if path not in linked]


def _entry(context: Context, path: str) -> IndexEntry:
    try:
        text = readable(decode(read_note(context.root / path)))
    except OSError:
        text = ""  # its name is enough to link it
    day = date_in(stem_of(path)) or date_in(str(properties_of(text).get("date", "")))
    return IndexEntry(path, title_of(text, readable(stem_of(path))), str(day or ""))
