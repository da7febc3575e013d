"""The decisions that hold for a project, and the part of a brief that quotes them."""

from pathlib import Path
from typing import NamedTuple

from vaultkit.content.handoffs.catalog import Catalog
from vaultkit.content.handoffs.decision import REPO_DECISIONS, in_force, linked
from vaultkit.content.handoffs.drive import Drive, DriveError
from vaultkit.content.handoffs.fields import NoteFields, parse_fields
from vaultkit.content.handoffs.layout import DECISIONS, PROPOSALS
from vaultkit.core.base.text import plural
from vaultkit.core.git.project import ProjectRepo
from vaultkit.services.views.brief.briefing import Briefing, dated_source
from vaultkit.services.views.brief.budget import Rank
from vaultkit.services.views.brief.history import WorkHistory

_MAX_QUOTED = 50


class Decision(NamedTuple):
    drive: Drive  # the continuity folder, or the project's own
    name: str  # its path in there
    note: NoteFields
    is_linked: bool = False  # by an open handoff, the project's note or a standing note
    is_own: bool = True  # it names this project, or is in its repository

    @property
    def path(self) -> Path:
        return self.drive.root / self.name


class Decisions(NamedTuple):
    """`in_force` has the linked ones first, and each kind newest first. Some may have expired."""

    in_force: list[Decision]
    linked_but_void: list[Decision]
    warnings: list[str]


def project_decisions(history: WorkHistory) -> Decisions:
    """Return the decisions of the continuity folder and the repository that hold for a project."""
    filed: list[Decision] = []
    records: list[Decision] = []
    warnings = []
    try:
        filed = _in_continuity(history, history.catalog) if history.catalog else []
    except DriveError as error:
        warnings.append(str(error))
    if history.folder:
        drive = Drive(history.folder)
        try:
            paths = sorted(drive.notes(REPO_DECISIONS, depth=1), reverse=True)
            records = [Decision(drive, *found) for found in _read(drive, paths).items()]
        except DriveError as error:
            warnings.append(str(error))
        warnings += drive.warnings()
    notes = {decision.path: decision.note for decision in filed + records}
    held = set(in_force(notes, {decision.path for decision in filed if decision.is_linked}))
    # A team's own records can supersede a decision, but they are not quoted.
    quotable = filed + [record for record in records if record.note.kind]
    quotable.sort(key=lambda decision: (not decision.is_linked, not decision.is_own))
    return Decisions(
        [decision for decision in quotable if decision.path in held],
        [decision for decision in filed if decision.is_linked and decision.path not in held],
        warnings,
    )


def add_decisions(brief: Briefing, history: WorkHistory, vault: ProjectRepo | None) -> bool:
    """Quote the decisions in force. Say whether any is this very project's."""
    decisions, void, warnings = project_decisions(history)
    brief.warnings += warnings
    continuity = history.catalog.drive if history.catalog else None
    for drive, name, note, _, _ in decisions[:_MAX_QUOTED]:
        source = dated_source(drive, name, note, vault if drive is continuity else history.checkout)
        brief.quote_note(name, source, note, Rank.DECISION)
    if more := decisions[_MAX_QUOTED:]:
        brief.mention(f"Not quoted: {plural(len(more), 'more decision')}.")
    for decision in void:
        brief.mention(f"{decision.name} is linked, but is not a confirmed decision in force.")
    try:
        if continuity and (waiting := continuity.notes(PROPOSALS, depth=1)):
            count = plural(len(waiting), "proposal")
            brief.mention(f"Waiting for a human, and not rules: {count} (`vaultkit decisions`).")
    except DriveError as error:
        brief.warnings.append(str(error))
    return any(decision.is_own for decision in decisions)


def _in_continuity(history: WorkHistory, catalog: Catalog) -> list[Decision]:
    """Read the decisions that are linked, name this project, or name none."""
    paths = sorted(catalog.drive.notes(DECISIONS), reverse=True)
    handoffs = (one.document for one in (history.lead, *history.threads.open) if one)
    notes = [*filter(None, handoffs), *reversed(history.standing_notes.values())]
    links = linked((note.text for note in notes), paths)
    summaries = catalog.summaries(paths)
    own = {one.path for one in summaries if history.project.owns(one.subject)}
    apply = (one.path for one in summaries if one.path in own or not one.subject.is_stated)
    return [
        Decision(catalog.drive, path, note, is_linked=path in links, is_own=path in own)
        for path, note in _read(catalog.drive, list(dict.fromkeys([*links, *apply]))).items()
    ]


def _read(drive: Drive, paths: list[str]) -> dict[str, NoteFields]:
    return {path: parse_fields(data) for path, data in drive.read_many(paths).items()}
