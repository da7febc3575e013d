"""Notes that claim to be true now, held against this machine and against git."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from vaultkit.audit.cleared import Cleared, cleared_texts
from vaultkit.audit.commands import CommandCheck
from vaultkit.audit.current import Note, answers, instruction_files, mirrors, read_texts
from vaultkit.audit.finding import Finding
from vaultkit.audit.paths import PathCheck
from vaultkit.audit.remotes import RemoteCheck
from vaultkit.audit.wording import Page
from vaultkit.context import Context
from vaultkit.gitsync.draft import Draft
from vaultkit.memory.claude import expand
from vaultkit.memory.index import INDEX_NAME, entries
from vaultkit.memory.record import Records, read_records
from vaultkit.notes.names import date_in
from vaultkit.text import split_lines

CODES = frozenset({"dead-path", "foreign-home", "wrong-remote", "missing-command"})
_Checks = Sequence[PathCheck | RemoteCheck | CommandCheck]
_SESSION_LINE = re.compile(r"(?:\[|\]\()[^\[\]]{0,100}?20\d\d-?\d\d-?\d\d|^\W{0,9}20\d\d-\d\d-\d\d")


def find(context: Context) -> list[Finding]:
    draft = Draft(context.root)
    records = answers(read_records, [draft]).get(draft, Records())
    homes = {m: r.home for m, r in records.readable.items() if m != context.machine.name and r.home}
    checks: _Checks = (PathCheck(homes), RemoteCheck(context.root), CommandCheck(context.root))
    found: dict[tuple[str, str, str], Finding] = {}
    scene = (Path.home(), os.path.realpath(Path.home()), sorted(homes.items()))
    with cleared_texts(context.root, "drift") as cleared:
        for note, owners in _notes(context, records):
            key = cleared.key(*scene, note.path, note.project, note.text)
            for item in _in_note(note, checks, cleared, key):
                # The vault has the same remote on every machine; paths and tools differ.
                if item.code != "wrong-remote" and (
                    machines := owners.get(item.line or 0, owners.get(0))
                ):
                    message = f"{item.message} The fact belongs to {' and '.join(machines)}."
                    item = replace(item, severity="info", message=message)
                found.setdefault((item.code, note.path, (item.target or "").rstrip("/\\")), item)
    return list(found.values())


def _in_note(note: Note, checks: _Checks, cleared: Cleared, key: bytes) -> Iterator[Finding]:
    """A claim is tested on every run, since the machine changes while the note does not."""
    page = Page(note.path, note.text)
    for number, check in enumerate(checks):
        if not cleared.has(own_key := key + bytes([number])):
            page.makes_a_claim = False
            yield from check.find(note, page)
            if not page.makes_a_claim:
                cleared.add(own_key)


def _notes(context: Context, records: Records) -> Iterator[tuple[Note, dict[int, list[str]]]]:
    """Each note, with the other machines that own it (line 0) or single lines of it."""
    for source, (folder, texts) in mirrors(context).items():
        claims = {machine: record.claims for machine, record in records.of_source(source).items()}
        own = claims.pop(context.machine.name, {})
        theirs = {name: [m for m in claims if name in claims[m]] for name in texts.keys() - own}
        for name, text in texts.items():
            if name == INDEX_NAME:
                owners = {entry.line: theirs.get(entry.target, []) for entry in entries(text)}
            else:
                owners = {0: theirs.get(name, [])}
            if not date_in(name.rpartition("/")[2]):  # a dated note claims only its own day
                yield Note(f"{folder}/{name}", text, expand(source)), owners
    indexes = {context.root / path: path for path in context.settings.indexes}
    for path, text in read_texts(indexes).items():
        # So does the line that lists a session.
        lines = ("\n" if _SESSION_LINE.search(line) else line for line in split_lines(text))
        yield Note(indexes[path], "".join(lines), context.root), {}
    for note in instruction_files(context):
        yield note, {}
