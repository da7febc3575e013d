"""A project's decisions and its notes of past work, whole, for callers that pick out lines."""

import datetime
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vaultkit.brief.briefing import expired_on
from vaultkit.brief.history import read_history
from vaultkit.brief.in_folder import decisions_for
from vaultkit.context import Context
from vaultkit.continuity.catalog import Catalog, Summary
from vaultkit.continuity.decision import REPO_DECISIONS, is_in_force, linked
from vaultkit.continuity.drive import Drive, DriveError
from vaultkit.continuity.fields import plain_text
from vaultkit.continuity.layout import DECISIONS, STANDING_NOTES
from vaultkit.notes.names import stem_of

_MAX_OF_A_KIND = 30


class Record(NamedTuple):
    """A note as it was written, with no secret masked. `reason` is a decision's."""

    path: Path
    date: datetime.date
    title: str
    text: str
    reason: str
    is_decision: bool


def records_of(context: Context, folder: Path, most: int = _MAX_OF_A_KIND) -> list[Record]:
    """Return the decisions in force in a folder, and up to `most` handoffs and sessions each."""
    history = read_history(context, folder)
    past = [(one.catalog, one.summary) for one in history.threads.all[:most]]
    past += ((history.vault, session) for session in history.sessions[:most])
    decisions: list[tuple[Catalog, Summary]] = []
    if catalog := history.catalog:
        with suppress(DriveError):
            own, general = decisions_for(catalog, history.project)
            notes = [handoff.document for handoff in history.threads.open]
            if history.project.note:
                notes.append(catalog.document(history.project.note))
            standing = catalog.drive.read_many(map(catalog.drive.spelled, STANDING_NOTES))
            texts = [*(note.text for note in notes if note), *map(plain_text, standing.values())]
            paths = linked(texts, catalog.drive.notes(DECISIONS))
            by_path = {one.path: one for one in (*own, *general, *catalog.summaries(paths))}
            decisions += ((catalog, summary) for summary in by_path.values())
        catalog.save()
    if history.folder:
        with suppress(DriveError):
            repo = Catalog(Drive(history.folder))
            summaries = repo.summaries(repo.drive.notes(REPO_DECISIONS, depth=1))
            decisions += ((repo, summary) for summary in summaries if summary.kind)
    records = [_record(*pair, is_decision=True) for pair in decisions]
    records += (_record(*pair, is_decision=False) for pair in past)
    return list(filter(None, records))


def _record(catalog: Catalog, summary: Summary, is_decision: bool) -> Record | None:
    note = catalog.document(summary.path)
    if note is None or expired_on(note.value_of("expires")):
        return None
    if is_decision and not is_in_force(note):
        return None
    title = summary.title or stem_of(summary.path)
    reason = note.get("consequence") or note.get("why")
    path = catalog.drive.root / summary.path
    return Record(path, summary.day, title, note.text, reason, is_decision)
