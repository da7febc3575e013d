"""The part of a brief that comes from the continuity folder, apart from the handoff."""

from vaultkit.continuity import briefing as rank
from vaultkit.continuity import decision
from vaultkit.continuity.briefing import Briefing, source_of
from vaultkit.continuity.catalog import Catalog
from vaultkit.continuity.drive import Drive, DriveError
from vaultkit.continuity.fields import parse_note
from vaultkit.continuity.identity import Project
from vaultkit.continuity.layout import AGENTS, DECISIONS, PROPOSALS, PROTOCOL, START_HERE
from vaultkit.gitsync.project import ProjectRepo
from vaultkit.text import plural

_MAX_DECISIONS = 40


def add_standing_notes(
    brief: Briefing, drive: Drive, project_note: str | None, vault: ProjectRepo | None
) -> list[str]:
    """Returns their texts, the project's first."""
    try:
        ranks = {drive.spelled(path): rank.RULES for path in (START_HERE, AGENTS, PROTOCOL)}
        if project_note:
            ranks[project_note] = rank.PROJECT
        notes = {path: parse_note(data) for path, data in drive.read_many(ranks).items()}
        for path, note in notes.items():
            brief.quote_note(path, source_of(drive, path, note, vault), note, ranks[path])
    except DriveError as error:
        brief.warnings.append(str(error))
        return []
    return [note.text for note in reversed(notes.values())]


def add_decisions(
    brief: Briefing, catalog: Catalog, project: Project, texts: list[str], vault: ProjectRepo | None
) -> bool:
    """Those that the texts link, then those confirmed for the project. Says if it has any."""
    drive = catalog.drive
    try:
        paths = sorted(drive.notes(DECISIONS), reverse=True)
        own = [e.path for e in catalog.entries(paths) if e.is_own and project.owns(e.subject)]
        wanted = list(dict.fromkeys(decision.linked(texts, paths) + own))
        for path, data in drive.read_many(wanted[:_MAX_DECISIONS]).items():
            if decision.is_in_force(note := parse_note(data)):
                brief.quote_note(path, source_of(drive, path, note, vault), note, rank.DECISION)
            else:
                brief.mention(f"{path} is linked, but is not a confirmed decision in force.")
        if more := wanted[_MAX_DECISIONS:]:
            brief.mention(f"Not quoted: {plural(len(more), 'more decision')} in {DECISIONS}/.")
        if waiting := drive.notes(PROPOSALS, depth=1):
            count = plural(len(waiting), "proposal")
            brief.mention(f"Waiting for a human, and not rules: {count} (`vaultkit decisions`).")
    except DriveError as error:
        brief.warnings.append(str(error))
        return False
    return bool(own)
