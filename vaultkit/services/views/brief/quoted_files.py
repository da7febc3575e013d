"""The parts of a brief that quote whole files: the standing notes, and a repository's own."""

import datetime
import re
from dataclasses import replace
from pathlib import Path

from vaultkit.content.handoffs import journal
from vaultkit.content.handoffs.drive import Drive, DriveError
from vaultkit.content.handoffs.fields import parse_fields
from vaultkit.content.handoffs.journal import AGENT, ASK, NOTES
from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.core.base.dates import last_entry_date
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import inside
from vaultkit.core.base.results.handoffs import Question
from vaultkit.core.base.text import one_line
from vaultkit.core.git.project import ProjectRepo
from vaultkit.services.views.brief.briefing import Briefing, dated_source, quoted
from vaultkit.services.views.brief.budget import Rank
from vaultkit.services.views.brief.history import WorkHistory

NEW_ANSWER_DAYS = 7


def add_standing_notes(
    brief: Briefing, history: WorkHistory, vault: ProjectRepo | None
) -> dict[str, str]:
    """Quote the standing notes and the project's note, and return their texts by path."""
    if history.catalog is None:
        return {}
    try:
        for path, note in history.standing_notes.items():
            rank = Rank.PROJECT if path == history.project.note else Rank.RULES
            source = dated_source(history.catalog.drive, path, note, vault)
            brief.quote_note(path, source, note, rank)
    except DriveError as error:
        brief.warnings.append(str(error))
        return {}
    return {path: note.text for path, note in history.standing_notes.items()}


def add_project_files(brief: Briefing, history: WorkHistory) -> bool:
    """Quote the files that a project keeps for its agents. Say whether it has any."""
    return bool(history.folder and add_repository(brief, history.folder, history.checkout))


def add_repository(brief: Briefing, folder: Path, repo: ProjectRepo | None) -> bool:
    """Quote the files that a project keeps for its agents. Say whether it has any."""
    before = len(brief.parts)
    try:
        _add_files(brief, Drive(folder), repo)
    except DriveError as error:
        brief.warnings.append(str(error))
    return len(brief.parts) > before


def _add_files(brief: Briefing, drive: Drive, repo: ProjectRepo | None) -> None:
    present = {name.lower(): name for name in sorted(drive.notes(depth=1), reverse=True)}
    agent, notes, ask, memory = (
        present.get(name.lower(), "") for name in (AGENT, NOTES, ASK, INDEX_NAME)
    )
    files = drive.read_many(filter(None, (agent, ask, memory)))

    def quote(path: str, rank: Rank) -> None:
        if path in files:
            note = parse_fields(files[path])
            brief.quote_note(path, dated_source(drive, path, note, repo), note, rank)

    quote(agent, Rank.AGENT)
    last_run = _add_log(brief, drive, notes, repo) if notes else None
    if ask in files:
        _add_questions(brief, drive, ask, files[ask], last_run, repo)
    quote(memory, Rank.MEMORY)
    brief.warnings += drive.warnings()


def _add_log(
    brief: Briefing, drive: Drive, path: str, repo: ProjectRepo | None
) -> datetime.date | None:
    """Quote the log's last entries, and return the day of the very last."""
    try:
        text = drive.attempt("read", path, lambda: journal.end_of(inside(drive.root, path)))
    except VaultkitError as error:
        drive.skipped[path] = error
        return None
    text = journal.last_entries(brief.masker.whole(text))
    source = dated_source(drive, path, None, repo)
    source = replace(source, date=last_entry_date(text) or source.date)
    if text := re.sub(r"(?i)^# notes\s*(?:\n|$)", "", text):
        brief.add(f"{path}, the end", source, quoted(text), Rank.LOG, keep_end=True)
    return source.date


def _add_questions(
    brief: Briefing,
    drive: Drive,
    path: str,
    data: bytes,
    last_run: datetime.date | None,
    repo: ProjectRepo | None,
) -> None:
    source = dated_source(drive, path, None, repo)
    # An agent whose last run was over a week ago has not seen older answers either.
    recent = datetime.date.today() - datetime.timedelta(NEW_ANSWER_DAYS)
    recent = min(recent, last_run or recent)
    questions = journal.questions_in(data)
    answered = [q for q in questions if q.answer and (q.answered or source.date) >= recent]
    answered.sort(key=lambda question: question.answered or source.date)
    waiting = [journal.preface_of(data), *(_line(brief, q) for q in questions if not q.answer)]
    brief.quote(f"{path}, open", source, "\n".join(waiting).strip(), Rank.QUESTIONS)
    answers = "\n".join(_line(brief, question) for question in reversed(answered))
    brief.quote(f"{path}, newly answered", source, answers, Rank.URGENT)


def _line(brief: Briefing, question: Question) -> str:
    asked = f" ({question.date})" if question.date else ""
    line = f"- {question.id}{asked}: {one_line(brief.masked(question.text))}"
    if question.answer:
        answer = one_line(brief.masked(question.answer))
        line += f"\n  Answer ({question.answered or 'undated'}): {answer}"
    return line
