"""`log`, `ask` and `answer`. They need neither a vault nor, in a plain checkout, git."""

import os
from dataclasses import dataclass
from pathlib import Path

from vaultkit.admission.secrets import refuse_secrets
from vaultkit.context import Context
from vaultkit.continuity import journal
from vaultkit.continuity.drive import Drive
from vaultkit.continuity.journal import ASK, ASK_TITLE, NOTES, Question
from vaultkit.continuity.shared_file import turn_at
from vaultkit.errors import VaultkitError
from vaultkit.files import inside
from vaultkit.text import one_line
from vaultkit.workflows.arguments import agent_folder, require_text


@dataclass(frozen=True)
class EntryResult:
    """`id` is the question's, and None for a log entry."""

    path: Path
    id: str | None = None
    warnings: tuple[str, ...] = ()
    dry_run: bool = False


def log(text: str, repo: Path | None, dry_run: bool) -> EntryResult:
    path = _admit({"the text": text}, repo, NOTES)
    if not dry_run:
        with turn_at(path) as file:
            file.append(journal.addition(path, "# Notes", journal.log_entry(text)))
    return EntryResult(path, dry_run=dry_run)


def ask(text: str, repo: Path | None, dry_run: bool) -> EntryResult:
    path = _admit({"the question": text}, repo, ASK)
    with turn_at(path, dry_run) as file:
        questions = journal.questions_in(_read(path))
        for question in questions:
            if not question.answer and one_line(question.text) == one_line(text):
                repeat = f"That question is already open as {question.id}."
                return EntryResult(path, question.id, (repeat,), dry_run)
        id = f"Q{max((int(question.id[1:]) for question in questions), default=0) + 1}"
        if not dry_run:
            file.append(journal.addition(path, ASK_TITLE, journal.question_entry(id, text)))
    return EntryResult(path, id, dry_run=dry_run)


def answer(id: str, text: str, repo: Path | None, dry_run: bool) -> EntryResult:
    path = _admit({"the answer": text}, repo, ASK)
    with turn_at(path, dry_run) as file:
        data = _read(path)
        question = _find(journal.questions_in(data), id, path)
        warnings: tuple[str, ...] = ()
        if one_line(question.answer) != one_line(text):
            if question.answer:
                warnings = (f"{question.id} had an answer already. Both are kept.",)
            if not dry_run:
                file.replace(journal.with_answer(data, question, text))
    return EntryResult(path, question.id, warnings, dry_run)


def open_questions(context: Context, repo: Path | None = None) -> list[Question]:
    """Those of `repo`, or else of the working directory's repository and of the vault."""
    folders = [agent_folder(repo)] if repo else [agent_folder(None), context.root]
    found = []
    for folder in dict.fromkeys(filter(None, folders)):
        drive = Drive(folder)
        for data in drive.read_many([drive.spelled(ASK)]).values():
            found += [question for question in journal.questions_in(data) if not question.answer]
    return found


def _admit(texts: dict[str, str], repo: Path | None, name: str) -> Path:
    require_text(texts)
    folder = agent_folder(repo)
    if folder is None:
        raise VaultkitError(
            "no-repository",
            f"{Path.cwd()} is not in a repository, so it is not clear which {name} is meant.",
            "Pass --repo DIR. Cron starts in your home folder.",
        )
    path = inside(folder, Drive(folder).spelled(name))
    if os.path.lexists(path) and not path.is_file():
        raise VaultkitError("bad-file", f"{path} is not a plain file.", "Move it out of the way.")
    refuse_secrets(texts)
    return path


def _read(path: Path) -> bytes:
    return Drive(path.parent).read(path.name) or b""


def _find(questions: list[Question], id: str, path: Path) -> Question:
    wanted = f"Q{id.strip().upper().removeprefix('Q')}"
    # Two clones can each ask a Q3.
    alike = sorted((q for q in questions if q.id == wanted), key=lambda q: bool(q.answer))
    if not alike:
        waiting = ", ".join(question.id for question in questions if not question.answer)
        raise VaultkitError(
            "no-question",
            f"There is no question {id} in {path}.",
            f"Open questions: {waiting}." if waiting else "None is open there. Check --repo.",
        )
    return alike[0]
