"""Notes that claim to be true now, held against this machine and against the vault's remote."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from vaultkit.audit.editable import is_editable
from vaultkit.audit.reading import read_texts
from vaultkit.audit.standing import ProjectMemory, StandingNote, StandingNotes
from vaultkit.audit.survey import Survey
from vaultkit.cache import Cache, digest_of
from vaultkit.context import Context
from vaultkit.memory.index import INDEX_NAME, entries
from vaultkit.notes.names import date_in
from vaultkit.results.audit import Finding
from vaultkit.text import split_lines

if TYPE_CHECKING:
    from vaultkit.audit.commands import CommandCheck
    from vaultkit.audit.paths import PathCheck
    from vaultkit.audit.remotes import RemoteCheck

    _Checks = list[PathCheck | RemoteCheck | CommandCheck]

# The other machines that a note belongs to, by line. Line 0 stands for the whole note.
_Owners = dict[int, list[str]]
_SESSION_LINE = re.compile(r"(?:\[|\]\()[^\[\]]{0,100}?20\d\d-?\d\d-?\d\d|^\W{0,9}20\d\d-\d\d-\d\d")


def find(survey: Survey) -> list[Finding]:
    return find_in(survey.standing)


def find_in(standing: StandingNotes) -> list[Finding]:
    """Return one finding for each note and target."""
    found = _once_each(every_mention(standing))
    return [_with_command(standing, item) if item.replacement else item for item in found]


def every_mention(standing: StandingNotes) -> list[Finding]:
    """Return a finding for each place at which a note makes a claim that has drifted."""
    return _test(standing, _standing_notes(standing), standing.cache_name)


def find_in_notes(context: Context, notes: Iterable[StandingNote], name: str) -> list[Finding]:
    """Test notes that the caller has read. `name` names that set of notes in the cache."""
    found = _test(StandingNotes(context), ((note, {}) for note in notes), name)
    return _once_each(list(map(_by_hand, found)))


def _test(
    standing: StandingNotes, notes: Iterable[tuple[StandingNote, _Owners]], name: str
) -> list[Finding]:
    context = standing.context
    own_name = context.machine.name if context else None
    homes = {
        machine: record.home
        for machine, record in standing.records.readable.items()
        if machine != own_name and record.home
    }
    checks = cache(partial(_checks, standing, homes))
    scene = (Path.home(), os.path.realpath(Path.home()), sorted(homes.items()), bool(context))
    found: list[Finding] = []
    with Cache(standing.cache_root, f"drift-{digest_of(name).hex()}") as skipped:
        for note, owners in notes:
            key = digest_of(*scene, note.path, note.project, note.text)
            found += (_excused(item, owners) for item in _in_note(note, checks, skipped, key))
        skipped.drop_unused()
    return found


def _checks(standing: StandingNotes, homes: dict[str, str]) -> "_Checks":
    """Load the rules, which is slow. `homes` has each other machine's home folder."""
    from vaultkit.audit.commands import CommandCheck
    from vaultkit.audit.paths import PathCheck
    from vaultkit.audit.remotes import RemoteCheck

    context = standing.context
    drive = context.machine.continuity if context else None
    checks: _Checks = [PathCheck(homes, drive), CommandCheck(standing.cache_root)]
    return [*checks, RemoteCheck(context.root)] if context else checks


def _with_command(standing: StandingNotes, item: Finding) -> Finding:
    if not is_editable(standing, item.path or ""):
        return _by_hand(item)
    command = standing.command("fix", item.path or "", "--only", item.code)
    return replace(item, fix=f"{item.fix} {standing.fix_advice} does the first.", command=command)


def _by_hand(item: Finding) -> Finding:
    return replace(item, replacement=None)


def _once_each(findings: list[Finding]) -> list[Finding]:
    """Keep the first finding for each target, or the first that `fix` mends."""
    first: dict[tuple[str, str | None, str], Finding] = {}
    for item in findings:
        key = (item.code, item.path, (item.target or "").rstrip("/\\"))
        if key not in first or (item.replacement and not first[key].replacement):
            first[key] = item
    return list(first.values())


def _excused(item: Finding, owners: _Owners) -> Finding:
    """Lower a finding in another machine's fact, since that machine may have the path or tool."""
    machines = owners.get(item.line or 0, owners.get(0))
    if not machines or item.code == "wrong-remote":  # the remote is the same on every machine
        return item
    message = f"{item.message} The fact belongs to {' and '.join(machines)}."
    return replace(item, severity="info", message=message, replacement=None)


def _in_note(
    note: StandingNote, checks: "Callable[[], _Checks]", skipped: Cache, key: bytes
) -> Iterator[Finding]:
    """Test each claim on every run, since the machine changes while the note does not.

    `skipped` remembers the notes in which a rule found nothing to test.
    """
    if skipped.find(key):
        return
    from vaultkit.audit.wording import Page

    page = Page(note.path, note.text)
    own_keys = [key + bytes([number]) for number in range(len(checks()))]
    for own_key, check in zip(own_keys, checks(), strict=True):
        if not skipped.find(own_key):
            page.makes_a_claim = False
            yield from check.find(note, page)
            if not page.makes_a_claim:
                skipped.put(own_key, True)
    if all(map(skipped.find, own_keys)):
        skipped.put(key, True)


def _standing_notes(standing: StandingNotes) -> Iterator[tuple[StandingNote, _Owners]]:
    for memory in standing.memories:
        yield from _facts(standing, memory)
    if standing.context and not standing.project:
        root = standing.context.root
        indexes = {root / path: path for path in standing.context.settings.indexes}
        for path, text in read_texts(indexes).items():
            # A line that lists a session claims only that session's day.
            lines = ("\n" if _SESSION_LINE.search(line) else line for line in split_lines(text))
            yield StandingNote(indexes[path], "".join(lines), root), {}
    for note in standing.instructions:
        yield note, {}


def _facts(
    standing: StandingNotes, memory: ProjectMemory
) -> Iterator[tuple[StandingNote, _Owners]]:
    texts = memory.texts
    theirs: dict[str, list[str]] = {}
    if standing.context and memory.source:
        records = standing.records.of_source(memory.source)
        claims = {machine: record.claims for machine, record in records.items()}
        own = claims.pop(standing.context.machine.name, {})
        for name in texts.keys() - own:
            theirs[name] = [machine for machine in claims if name in claims[machine]]
    for name, text in texts.items():
        if name == INDEX_NAME:
            owners = {entry.line: theirs.get(entry.target, []) for entry in entries(text)}
        else:
            owners = {0: theirs.get(name, [])}
        if not date_in(name.rpartition("/")[2]):  # a dated note claims only its own day
            yield StandingNote(standing.label_of(memory, name), text, memory.project), owners
