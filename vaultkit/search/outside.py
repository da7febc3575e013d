"""Reads the notes that search covers outside the vault."""

import datetime
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from vaultkit.cache import Cache
from vaultkit.context import Context
from vaultkit.continuity.drive import Drive, DriveError
from vaultkit.continuity.layout import HANDOFFS, open_continuity
from vaultkit.continuity.private import private_drive
from vaultkit.dates import day_of, written_date
from vaultkit.graph.entries import digest_of
from vaultkit.graph.note import ParsedNote
from vaultkit.graph.walk import is_note
from vaultkit.machine import folder_key
from vaultkit.memory.folder import read_project_memory
from vaultkit.results.reading import Origin
from vaultkit.text import decode, plural, some

_DRIVE_BATCH = 64
_LOGS = ("notes.md", "ask.md")


class OutsideFile(NamedTuple):
    """A file outside the vault. `modified` is in nanoseconds."""

    origin: Origin
    data: bytes
    modified: int = 0


class OutsideNote(NamedTuple):
    file: OutsideFile
    digest: bytes
    note: ParsedNote


def continuity_notes(context: Context, prefix: str, warnings: list[str]) -> dict[str, OutsideNote]:
    """Return the external continuity folder's notes, or their last copy while it is away."""
    cache = Cache(context.root, "continuity")
    # Each entry holds the file's size and time, its digest, its note and its bytes.
    entries = {path: entry for path, entry in cache.contents().items() if path.startswith(prefix)}
    try:
        _read_changes(open_continuity(context), prefix, entries, warnings)
    except DriveError as error:
        if entries:
            warnings.append(
                f"Searched the last copy of its {plural(len(entries), 'note')}: {error}"
            )
        else:
            warnings.append(f"Not searched: {error}")
    for path, entry in entries.items():
        cache.put(path, entry)
    cache.drop_unused()
    cache.save()
    return {
        path: OutsideNote(OutsideFile("continuity", data, modified), digest, ParsedNote._make(note))
        for path, ((_, modified), digest, note, data) in entries.items()
    }


def _read_changes(drive: Drive, prefix: str, entries: dict[str, Any], warnings: list[str]) -> None:
    """Bring the entries up to date, newest first, for as long as the drive's time limit allows."""
    deadline = time.monotonic() + 2 * drive.seconds
    stats = drive.stats(drive.notes())
    for gone in entries.keys() - {prefix + path for path in stats}:
        del entries[gone]
    changed = [path for path in stats if entries.get(prefix + path, [None])[0] != stats[path]]
    changed.sort(key=lambda path: stats[path][1])
    while changed and time.monotonic() < deadline and not drive.stalled:
        for path, data in drive.read_many(changed[-_DRIVE_BATCH:]).items():
            entries[prefix + path] = (
                stats[path],
                digest_of(data),
                tuple(_parsed(path, data)),
                data,
            )
        del changed[-_DRIVE_BATCH:]
    warnings += drive.warnings()
    if changed:
        warnings.append(
            f"The continuity folder is slow: {plural(len(changed), 'note')} not read yet. "
            "Search again to read more."
        )


def private_handoffs(warnings: list[str]) -> dict[Path, OutsideFile]:
    """Return the excluded projects' handoffs. Like parked ones, they are on this machine alone."""
    drive = private_drive()
    try:
        files = drive.read_many(drive.notes(HANDOFFS, depth=1))
    except DriveError as error:
        warnings.append(f"Not searched: {error}")
        return {}
    return {drive.root / name: OutsideFile("parked", data) for name, data in files.items()}


def project_logs(folder: Path, warnings: list[str]) -> dict[Path, OutsideFile]:
    """Return the `NOTES.md` and `ASK.md` in a folder."""
    drive = Drive(folder)
    try:
        files = drive.read_many(name for name in drive.notes(depth=1) if name.lower() in _LOGS)
    except DriveError as error:
        warnings.append(f"Not searched: {error}")
        return {}
    warnings += drive.warnings()
    return {folder / name: OutsideFile("project", data) for name, data in files.items()}


def project_memory(project: Path, warnings: list[str]) -> dict[Path, OutsideFile]:
    """Return the notes in the memory that an agent loads in a project."""
    memory = read_project_memory(project)
    if not memory.is_readable:
        warnings.append(f"Not searched: the agent memory in {memory.path} {memory.problem}.")
    if skipped := [f"{name} ({why})" for name, why in memory.skipped.items() if is_note(name)]:
        warnings.append(f"Not searched, in {memory.path}: {some(skipped)}.")
    return {
        memory.path / name: OutsideFile("memory", data, memory.modified.get(name, 0))
        for name, data in memory.files.items()
        if is_note(name)
    }


def as_notes(
    root: Path, project: Path, files: Mapping[Path, OutsideFile]
) -> dict[str, OutsideNote]:
    """Parse the files that a search in this project adds, through the cache of the vault."""
    if not files:
        return {}
    cache = Cache(root, f"search-in-{folder_key(project)}")
    notes = {}
    for whole, file in files.items():
        path, digest = whole.as_posix(), digest_of(file.data)
        fields = cache.find(path, digest)
        if fields is None:
            # Only the name is given, so that a date in a folder above the project dates nothing.
            cache.put(path, fields := tuple(_parsed(whole.name, file.data)), digest)
        note = ParsedNote._make(fields)
        if day := _own_day(file, note):
            note = note._replace(day=day.isoformat())
        notes[path] = OutsideNote(file, digest, note)
    cache.drop_unused()
    cache.save()
    return notes


def _own_day(file: OutsideFile, note: ParsedNote) -> datetime.date | None:
    """Date a log by its latest entry, and an undated fact by its file, which no clone has reset."""
    if file.origin == "project":
        headings = re.findall(r"(?m)^## .{0,100}", decode(file.data))
        return max(filter(None, map(written_date, headings)), default=None)
    if file.modified and not note.day:
        return day_of(file.modified)
    return None


def _parsed(path: str, data: bytes) -> ParsedNote:
    from vaultkit.graph.parse import parse_note  # slow to load, and a warm search parses nothing

    return parse_note(path, data)
