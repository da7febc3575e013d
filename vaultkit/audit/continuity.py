"""The continuity folder: its standing and project notes, its handoffs, links and sync copies.

Inside the vault, its links and sync copies are found with the vault's own.
"""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress

from vaultkit.audit.finding import finding
from vaultkit.audit.leftovers import message_and_fix
from vaultkit.audit.survey import Survey
from vaultkit.cache import Cache
from vaultkit.context import Context
from vaultkit.continuity.catalog import Catalog, Summary
from vaultkit.continuity.drive import Drive
from vaultkit.continuity.fields import plain_text
from vaultkit.continuity.layout import STANDING_NOTES, is_external, open_continuity
from vaultkit.continuity.project_notes import project_notes
from vaultkit.continuity.threads import handoff_paths, is_closing
from vaultkit.files import home_relative, is_hidden
from vaultkit.graph.resolve import Resolver
from vaultkit.notes.links import scan_links
from vaultkit.notes.sync_copies import sync_copy
from vaultkit.projects.registry import Registry
from vaultkit.results.audit import Finding, Severity
from vaultkit.text import plural

_BATCH = 64


def find(survey: Survey) -> list[Finding]:
    context = survey.context
    catalog = Catalog(open_continuity(context))
    drive = catalog.drive
    projects = project_notes(catalog)
    paths = [*map(drive.spelled, STANDING_NOTES), *(note.path for note in projects)]
    texts = {path: plain_text(data) for path, data in drive.read_many(paths).items()}
    found = drift_in(context, drive, texts, "the continuity folder")
    unread = 0
    if "incomplete-handoff" in survey.wanted:
        scan = catalog.scan(handoff_paths(drive), 2 * drive.seconds)
        handoffs = [summary for summary in scan.summaries if not is_closing(summary.path)]
        found += _incomplete(context, drive, handoffs, Registry(projects))
        unread = scan.unread
    catalog.save()
    if is_external(context) and survey.wanted & {"sync-copy", "broken-link"}:
        files = drive.files()
        found += _sync_copies(context, drive, files)
        links, unlinked = _links_by_note(drive, files)
        found += _broken_links(survey, drive, files, links)
        unread = max(unread, unlinked)
    survey.warnings += drive.warnings()
    if unread:
        survey.warnings.append(
            f"Not checked in time: {plural(unread, 'note')} in {home_relative(drive.root)}. "
            "Each check reads more of them."
        )
    return [item for item in found if not survey.scope.is_quiet(item.path or "")]


def drift_in(context: Context, drive: Drive, texts: Mapping[str, str], name: str) -> list[Finding]:
    """Hold notes of the folder to the drift rules. `name` names this set of them in the cache."""
    if not texts:
        return []
    # The rules are slow to import.
    from vaultkit.audit.drift import find_in_notes
    from vaultkit.audit.standing import StandingNote

    notes = [StandingNote(_label(context, drive, path), text) for path, text in texts.items()]
    return find_in_notes(context, notes, name)


def _incomplete(
    context: Context, drive: Drive, handoffs: list[Summary], registry: Registry
) -> Iterator[Finding]:
    if not any(summary.lacks for summary in handoffs):
        return
    registry.add(subjects=(summary.subject for summary in handoffs))
    seen = set()
    for summary in sorted(handoffs, key=lambda summary: summary.order, reverse=True):
        project = registry.of(summary.subject)
        severity: Severity = "info" if project in seen else "warning"
        seen.add(project)
        if summary.lacks:
            yield finding(
                "incomplete-handoff",
                _label(context, drive, summary.path),
                f"This handoff lacks its {', '.join(summary.lacks)}.",
                'Add a line for each, such as "Next: …", "Blockers: none" or "Date: YYYY-MM-DD".',
                severity=severity,
            )


def _sync_copies(context: Context, drive: Drive, files: list[str]) -> Iterator[Finding]:
    for path in files:
        if copy := sync_copy(path, lambda path: drive.read_many([path]).get(path)):
            original = _label(context, drive, copy.original)
            message, fix = message_and_fix(copy._replace(original=original))
            yield finding("sync-copy", _label(context, drive, path), message, fix, target=original)


def _links_by_note(drive: Drive, files: list[str]) -> tuple[dict[str, list[tuple[str, int]]], int]:
    """Return the target and line of each note's links, and the number of notes left unread."""
    cache = Cache(drive.root, "links")
    notes = [path for path in files if path.lower().endswith(".md") and not is_hidden(path)]
    stats = drive.stats(notes)
    waiting = [path for path, stat in stats.items() if cache.find(path, stat) is None]
    changed, deadline = set(waiting), time.monotonic() + 2 * drive.seconds
    while waiting and time.monotonic() < deadline:
        batch, waiting = waiting[:_BATCH], waiting[_BATCH:]
        for path, data in drive.read_many(batch).items():
            links = [(link.target, link.line) for link in scan_links(plain_text(data))]
            cache.put(path, links, stats[path])
            changed.remove(path)
    cache.save()
    known = {path: cache.find(path, stats[path]) for path in stats if path not in changed}
    return known, len(waiting)


def _broken_links(
    survey: Survey,
    drive: Drive,
    files: list[str],
    links: dict[str, list[tuple[str, int]]],
) -> Iterator[Finding]:
    """A link may lead to a file in the folder, or to one in the vault."""
    evicted = (copy.original for copy in map(sync_copy, files) if copy and copy.is_placeholder)
    resolver = Resolver([*files, *evicted])
    for path, pairs in links.items():
        for target, line in pairs:
            is_variable = "{{" in target or "<%" in target
            if is_variable or resolver.resolve(target, path):
                continue
            if not survey.index.resolver.resolve(target, ""):
                yield finding(
                    "broken-link",
                    _label(survey.context, drive, path),
                    f'No file is named "{target}", in the continuity folder or in the vault.',
                    "Create the note, or correct or remove the link.",
                    line=line,
                    target=target,
                )


def _label(context: Context, drive: Drive, path: str) -> str:
    """Write a path as findings give it: from the vault's top, or else from the home folder."""
    file = drive.root / path
    with suppress(ValueError):
        return file.relative_to(context.root).as_posix()
    return home_relative(file)
