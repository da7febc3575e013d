"""The part of a brief that comes from the project's own repository."""

import datetime
import re
from dataclasses import replace

from vaultkit.continuity import briefing as rank
from vaultkit.continuity import journal
from vaultkit.continuity.briefing import Briefing, source_of
from vaultkit.continuity.dates import written_date
from vaultkit.continuity.decision import REPO_DECISIONS, is_in_force
from vaultkit.continuity.drive import Drive
from vaultkit.continuity.fields import parse_note
from vaultkit.continuity.journal import AGENT, ASK, NOTES, Question
from vaultkit.errors import VaultkitError
from vaultkit.files import inside
from vaultkit.gitsync.project import ProjectRepo
from vaultkit.text import one_line

MEMORY = "MEMORY.md"
NEW_ANSWER_DAYS = 7
_MAX_DECISIONS = 10


def add_repository(brief: Briefing, drive: Drive, repo: ProjectRepo | None) -> None:
    present = {name.lower(): name for name in sorted(drive.notes(depth=1), reverse=True)}
    agent, notes, ask, memory = (
        present.get(name.lower(), "") for name in (AGENT, NOTES, ASK, MEMORY)
    )
    files = drive.read_many(filter(None, (agent, ask, memory)))

    def quote(path: str, importance: int) -> None:
        if path in files:
            note = parse_note(files[path])
            brief.quote_note(path, source_of(drive, path, note, repo), note, importance)

    quote(agent, rank.AGENT)
    last_run = _add_log(brief, drive, notes, repo) if notes else None
    if ask in files:
        _add_questions(brief, drive, ask, files[ask], last_run, repo)
    quote(memory, rank.MEMORY)
    _add_decisions(brief, drive, repo)
    brief.warnings += drive.warnings()


def _add_log(
    brief: Briefing, drive: Drive, path: str, repo: ProjectRepo | None
) -> datetime.date | None:
    try:
        text = drive.attempt("read", path, lambda: journal.tail(inside(drive.root, path)))
    except VaultkitError as error:
        drive.skipped[path] = error
        return None
    source = source_of(drive, path, None, repo)
    days = [day for line in re.findall(r"(?m)^## .*", text) if (day := written_date(line))]
    source = replace(source, date=max(days, default=source.date))
    text = re.sub(r"(?m)^#{1,2} ", "### ", re.sub(r"(?i)^# notes\s*\n", "", text))
    brief.quote(f"{path}, the end", source, text, rank.LOG, keep_end=True)
    return source.date


def _add_questions(
    brief: Briefing,
    drive: Drive,
    path: str,
    data: bytes,
    last_run: datetime.date | None,
    repo: ProjectRepo | None,
) -> None:
    source = source_of(drive, path, None, repo)
    # An agent that slept for longer than a week has not seen the answer either.
    recent = datetime.date.today() - datetime.timedelta(NEW_ANSWER_DAYS)
    recent = min(recent, last_run or recent)
    questions = journal.questions_in(data)
    answered = [q for q in questions if q.answer and (q.answered or source.date) >= recent]
    answered.sort(key=lambda question: question.answered or source.date)
    waiting = [journal.preface_of(data), *(_line(q) for q in questions if not q.answer)]
    brief.quote(f"{path}, open", source, "\n".join(waiting).strip(), rank.QUESTIONS)
    answers = "\n".join(map(_line, reversed(answered)))
    brief.quote(f"{path}, newly answered", source, answers, rank.FIRST)


def _line(question: Question) -> str:
    asked = f" ({question.date})" if question.date else ""
    line = f"- {question.id}{asked}: {one_line(question.text)}"
    if question.answer:
        line += f"\n  Answer ({question.answered or 'undated'}): {one_line(question.answer)}"
    return line


def _add_decisions(brief: Briefing, drive: Drive, repo: ProjectRepo | None) -> None:
    """Those that vaultkit confirmed, newest first. A team's other records are theirs to link."""
    paths = sorted(drive.notes(REPO_DECISIONS, depth=1), reverse=True)[:_MAX_DECISIONS]
    for path, data in drive.read_many(paths).items():
        if (note := parse_note(data)).kind and is_in_force(note):
            brief.quote_note(path, source_of(drive, path, note, repo), note, rank.DECISION)
