"""Reads the notes that search covers outside the vault."""

import datetime
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from vaultkit.content.handoffs.drive import Drive, DriveError
from vaultkit.content.handoffs.layout import HANDOFFS, open_continuity
from vaultkit.content.handoffs.private import private_drive
from vaultkit.content.memory.folder import read_project_memory
from vaultkit.core.base.dates import day_of, written_date
from vaultkit.core.base.results.reading import Origin
from vaultkit.core.base.text import decode, plural, some
from vaultkit.core.context import Context
from vaultkit.core.index.note import ParsedNote
from vaultkit.core.index.partial import PartialIndex
from vaultkit.core.index.walk import is_note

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
    index = PartialIndex(context.machine.continuity or context.root, "copies", extra=bytes)
    try:
        drive = open_continuity(context)
        paths = drive.notes()
        index.cache.keep_only(set(paths))
        _, unread = index.scan(drive, paths, 2 * drive.seconds)
    except DriveError as error:
        count = len(index.last_read())
        done = f"Searched the last copy of its {plural(count, 'note')}" if count else "Not searched"
        warnings.append(f"{done}: {error}")
    else:
        warnings += drive.warnings()
        if unread:
            warnings.append(
                f"The continuity folder is slow: {plural(unread, 'note')} not read yet. "
                "Search again to read more."
            )
    index.cache.save()
    return {
        prefix + path: OutsideNote(OutsideFile("continuity", data, modified), digest, note)
        for path, (note, digest, modified, data) in index.last_read().items()
    }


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


def as_notes(project: Path, files: Mapping[Path, OutsideFile]) -> dict[str, OutsideNote]:
    """Index the files that a search in this project adds."""
    if not files:
        return {}
    index = PartialIndex(project, "searched", extra=lambda _: None)
    notes = {}
    for path, file in files.items():
        note, digest, _, _ = index.of_bytes(path, file.data, file.modified)
        day = _own_day(file, note)
        notes[path.as_posix()] = OutsideNote(file, digest, note.dated(day) if day else note)
    index.cache.drop_unused()
    index.cache.save()
    return notes


def _own_day(file: OutsideFile, note: ParsedNote) -> datetime.date | None:
    """Date a log by its latest entry, and an undated fact by its file, which no clone has reset."""
    if file.origin == "project":
        headings = re.findall(r"(?m)^## .{0,100}", decode(file.data))
        return max(filter(None, map(written_date, headings)), default=None)
    if file.modified and not note.day:
        return day_of(file.modified)
    return None
