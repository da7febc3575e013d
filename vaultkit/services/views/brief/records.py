"""A project's decisions and its notes of past work, whole, for callers that pick out lines."""

import datetime
from pathlib import Path
from typing import NamedTuple

from vaultkit.content.handoffs.fields import NoteFields
from vaultkit.core.context import Context
from vaultkit.services.views.brief.briefing import dated_source, expired_on
from vaultkit.services.views.brief.decisions import project_decisions
from vaultkit.services.views.brief.history import WorkHistory, read_history

_MAX_OF_A_KIND = 30


class ProjectRecord(NamedTuple):
    """A note as it was written, with no secret masked. `reason` is a decision's."""

    path: Path
    date: datetime.date
    title: str
    text: str
    reason: str
    is_decision: bool


def records_of(context: Context, folder: Path, most: int = _MAX_OF_A_KIND) -> list[ProjectRecord]:
    """Return the decisions in force in a folder, and up to `most` handoffs and sessions each."""
    return records_in(read_history(context, folder), most)


def records_in(history: WorkHistory, most: int) -> list[ProjectRecord]:
    """Like `records_of`, for a history that has been read."""
    records = [
        _record(drive.root / name, dated_source(drive, name, note, None).date, note, True)
        for drive, name, note, _, _ in project_decisions(history).in_force
    ]
    past = [(one.catalog, one.summary) for one in history.threads.all[:most]]
    past += ((history.vault, session) for session in history.sessions[:most])
    for catalog, summary in past:
        note = catalog.document(summary.path)
        records.append(_record(catalog.drive.root / summary.path, summary.day, note, False))
    if history.catalog:
        history.catalog.save()
    return list(filter(None, records))


def _record(
    path: Path, day: datetime.date, note: NoteFields | None, is_decision: bool
) -> ProjectRecord | None:
    if note is None or expired_on(note):
        return None
    title = note.title or path.stem
    reason = note.get("consequence") or note.get("why")
    return ProjectRecord(path, day, title, note.text, reason, is_decision)
