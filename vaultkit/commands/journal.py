"""`log`, `ask` and `answer`: a repository's `NOTES.md` and `ASK.md`. They need no vault."""

from pathlib import Path

from vaultkit.content.handoffs import journal
from vaultkit.content.handoffs.journal import (
    ASK,
    ASK_TITLE,
    NOTES,
    agent_file,
    lock_for_writing,
    note_question_in,
    read_agent_file,
)
from vaultkit.core.base.arguments import PathLike, require_text
from vaultkit.core.base.caller import AGENT_NAMES, current_agent
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.results.handoffs import EntryResult, Question
from vaultkit.core.base.text import one_line
from vaultkit.services.saving.run import Run


def log(text: str, *, repo: PathLike | None = None, dry_run: bool = False) -> EntryResult:
    """Append a dated entry to a repository's `NOTES.md`. Needs no vault."""
    run = Run(dry_run=dry_run)
    texts = {"the text": text}
    require_text(texts)
    path = agent_file(repo, NOTES)
    run.refuse_secrets(texts)
    if not run.dry_run:
        with lock_for_writing(path) as file:
            file.append(journal.addition(path, "# Notes", journal.log_entry(text)))
    return run.result(EntryResult, path=path)


def ask(question: str, *, repo: PathLike | None = None, dry_run: bool = False) -> EntryResult:
    """Queue a question for the human in a repository's `ASK.md`. Needs no vault."""
    run = Run(dry_run=dry_run)
    texts = {"the question": question}
    require_text(texts)
    path = agent_file(repo, ASK)
    run.refuse_secrets(texts)
    with lock_for_writing(path, run.dry_run) as file:
        questions = journal.questions_in(read_agent_file(path))
        for earlier in questions:
            if not earlier.answer and one_line(earlier.text) == one_line(question):
                run.warn(f"That question is already open as {earlier.id}.")
                return run.result(EntryResult, path=path, id=earlier.id)
        id = f"Q{max((int(earlier.id[1:]) for earlier in questions), default=0) + 1}"
        if not run.dry_run:
            file.append(journal.addition(path, ASK_TITLE, journal.question_entry(id, question)))
            note_question_in(path.parent)
    return run.result(EntryResult, path=path, id=id)


def answer(
    id: str, text: str, *, repo: PathLike | None = None, dry_run: bool = False
) -> EntryResult:
    """Answer a question in `ASK.md`. An earlier answer stays. Needs no vault.

    Inside Claude Code or Codex, the answer is marked as relayed by that agent.
    """
    run = Run(dry_run=dry_run)
    texts = {"the answer": text}
    require_text(texts)
    path = agent_file(repo, ASK)
    run.refuse_secrets(texts)
    agent = current_agent()
    # The mark is part of the text, so that whatever shows the answer shows the mark too.
    marked = f"(Relayed by {AGENT_NAMES[agent]})\n{text}" if agent else text
    with lock_for_writing(path, run.dry_run) as file:
        data = read_agent_file(path)
        question = _find_question(journal.questions_in(data), id, path)
        if one_line(question.answer) not in (one_line(text), one_line(marked)):
            if question.answer:
                run.warn(f"{question.id} had an answer already. Both are kept.")
            if agent:
                run.warn(f"The answer is marked as relayed by {AGENT_NAMES[agent]}.")
            if not run.dry_run:
                file.replace(journal.with_answer(data, question, marked))
    return run.result(EntryResult, path=path, id=question.id)


def _find_question(questions: list[Question], id: str, path: Path) -> Question:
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
