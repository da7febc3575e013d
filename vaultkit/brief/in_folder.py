"""The parts of a brief that come from the continuity folder, apart from handoffs."""

from vaultkit.brief.briefing import Briefing, dated_source
from vaultkit.brief.budget import Rank
from vaultkit.continuity import decision
from vaultkit.continuity.catalog import Catalog, Summary
from vaultkit.continuity.drive import Drive, DriveError
from vaultkit.continuity.fields import parse_note, plain_text
from vaultkit.continuity.layout import DECISIONS, PROPOSALS, STANDING_NOTES
from vaultkit.gitsync.project import ProjectRepo
from vaultkit.projects.project import Project
from vaultkit.text import plural

_MAX_DECISIONS = 40


def add_standing_notes(
    brief: Briefing, drive: Drive, project_note: str | None, vault: ProjectRepo | None
) -> dict[str, str]:
    """Quote the standing notes and the project's note, and return their texts by path."""
    try:
        ranks = {drive.spelled(path): Rank.RULES for path in STANDING_NOTES}
        if project_note:
            ranks[project_note] = Rank.PROJECT
        files = drive.read_many(ranks)
        for path, data in files.items():
            note = parse_note(data)
            brief.quote_note(path, dated_source(drive, path, note, vault), note, ranks[path])
    except DriveError as error:
        brief.warnings.append(str(error))
        return {}
    return {path: plain_text(data) for path, data in files.items()}


def decisions_for(catalog: Catalog, project: Project) -> tuple[list[Summary], list[Summary]]:
    """Return the decisions confirmed for this project, and those for no one project."""
    paths = sorted(catalog.drive.notes(DECISIONS), reverse=True)
    confirmed = [summary for summary in catalog.summaries(paths) if summary.is_confirmed]
    own = [summary for summary in confirmed if project.owns(summary.subject)]
    general = [one for one in confirmed if not one.subject.is_stated and one not in own]
    return own, general


def add_decisions(
    brief: Briefing, catalog: Catalog, project: Project, texts: list[str], vault: ProjectRepo | None
) -> bool:
    """Quote the decisions that the texts link or that apply here. Say if the project has any."""
    drive = catalog.drive
    try:
        own, general = decisions_for(catalog, project)
        linked = decision.linked(texts, sorted(drive.notes(DECISIONS), reverse=True))
        wanted = list(dict.fromkeys([*linked, *(summary.path for summary in own + general)]))
        for path, data in drive.read_many(wanted[:_MAX_DECISIONS]).items():
            if decision.is_in_force(note := parse_note(data)):
                brief.quote_note(path, dated_source(drive, path, note, vault), note, Rank.DECISION)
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
