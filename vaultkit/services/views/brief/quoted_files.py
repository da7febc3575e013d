"""The parts of a brief that quote whole files: the standing notes, and a repository's own."""

import datetime
import re
from dataclasses import replace
from pathlib import Path

from vaultkit.content.handoffs import journal
from vaultkit.content.handoffs.drive import Drive, DriveError
from vaultkit.content.handoffs.fields import parse_fields
from vaultkit.content.handoffs.journal import AGENT, ASK, NOTES
from vaultkit.content.handoffs.questions import Answer, Entry, folded, preface_of
from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.questions import question_path
from vaultkit.core.base.dates import last_entry_date
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import inside
from vaultkit.core.base.results.handoffs import BriefSource
from vaultkit.core.base.text import one_line
from vaultkit.core.git.project import ProjectRepo
from vaultkit.services.saving.questions import (
    Board,
    Tracked,
    ask_files,
    boards,
    place_of,
    receipt_of,
)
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
    """Quote the files that a project keeps for its agents, and its questions. Say if it has any."""
    before = len(brief.parts)
    board = _board(history)
    try:
        if history.folder:
            _add_files(brief, Drive(history.folder), history.checkout, board)
    except DriveError as error:
        brief.warnings.append(str(error))
    _add_questions_elsewhere(brief, board, history)
    brief.warnings += board.unreadable.values()
    return len(brief.parts) > before


def _board(history: WorkHistory) -> Board:
    mirror, folder, project = history.mirror, history.folder, history.project
    places = history.places
    if folder:
        place = place_of(folder, places)
    else:
        place = next((p for p in places if not project.names.isdisjoint(p.project.names)), None)
    if place:
        return next(boards(mirror, [place], [folder]), Board([]))
    return Board([*ask_files([folder]).values()])


def _add_files(brief: Briefing, drive: Drive, repo: ProjectRepo | None, board: Board) -> None:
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
        journal.note_questions_here(drive.root)
        _add_questions(brief, dated_source(drive, ask, None, repo), files[ask], last_run, board)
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
    brief: Briefing, source: BriefSource, data: bytes, last_run: datetime.date | None, board: Board
) -> None:
    """Quote the folder's own questions, with the answers that they have had anywhere."""
    path, today = Path(source.path), datetime.date.today()
    folder = path.parent.resolve()
    # An agent whose last run was over a week ago has not seen older answers either.
    recent = min(today - datetime.timedelta(NEW_ANSWER_DAYS), last_run or today)
    entries, waiting, answered = [], [], []
    for question in board.questions:
        if copy := question.copy_in(folder):
            entries.append(copy.entry)
            line = _line(brief, board.id_in(question, folder), question)
            answers = _answers(question, copy.entry)
            newest = max((answer.date or source.date for answer in answers), default=None)
            if question.is_open:
                waiting.append(line)
            elif newest and newest >= recent:
                answered.append((newest, line + _answer_lines(brief, answers)))
    answered.sort(key=lambda pair: pair[0])
    opened = "\n".join([preface_of(data, entries), *waiting]).strip()
    brief.quote(f"{path.name}, open", source, opened, Rank.QUESTIONS)
    news = "\n".join(line for _, line in reversed(answered))
    brief.quote(f"{path.name}, newly answered", source, news, Rank.URGENT)


def _answers(question: Tracked, entry: Entry) -> list[Answer]:
    """Return a question's answers. One that is still on its way to the file is new today."""
    others = [answer for copy in question.copies for answer in copy.entry.answers]
    others += (Answer(reply.text, datetime.date.today()) for _, reply in question.replies)
    missing = {folded(one.text): one for one in reversed(others) if not entry.has_answer(one.text)}
    return [*entry.answers, *reversed(missing.values())]


def _add_questions_elsewhere(brief: Briefing, board: Board, history: WorkHistory) -> None:
    """Quote what other machines ask, and their answers to questions that are no longer here."""
    for machine, file in sorted(board.files.items()):
        assert board.place
        waiting, late = [], []
        for question in (one for one in board.questions if not one.copies):
            id = board.id_in(question, history.folder or board.place.root)
            if question.is_open and question.askers[0] == machine:
                waiting.append(_line(brief, id, question))
            elif answers := [
                Answer(reply.text, reply.date)
                for sender, reply in question.replies
                if sender == machine
                and board.machine in reply.to
                and receipt_of(reply) not in board.own.received
            ]:
                late.append(_line(brief, id, question) + _answer_lines(brief, answers))
        days = [*(one.date for one in file.asked), *(one.date for one in file.replies)]
        path = history.mirror.context.root / question_path(board.place, machine)
        source = BriefSource(str(path), max(filter(None, days), default=datetime.date.today()))
        brief.quote(f"{ASK} on {machine}, open", source, "\n".join(waiting), Rank.QUESTIONS)
        name = f"Answers from {machine} to questions that {ASK} no longer has in these words"
        brief.quote(name, source, "\n".join(late), Rank.URGENT)


def _line(brief: Briefing, id: str, question: Tracked) -> str:
    asked = question.asked
    place = f"in {asked.folder}/" if asked.folder and not question.copies else ""
    details = ", ".join(filter(None, (str(asked.date or ""), one_line(brief.masked(place)))))
    return f"- {id}{f' ({details})' if details else ''}: {one_line(brief.masked(asked.text))}"


def _answer_lines(brief: Briefing, answers: list[Answer]) -> str:
    return "".join(
        f"\n  Answer ({one.date or 'undated'}): {one_line(brief.masked(one.text))}"
        for one in answers
    )
