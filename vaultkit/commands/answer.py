"""`answer`: answers a question in a repository's `ASK.md`. It needs no vault."""

from pathlib import Path

from vaultkit.arguments import require_text
from vaultkit.continuity import journal
from vaultkit.continuity.agent_files import agent_file, read_agent_file
from vaultkit.continuity.journal import ASK
from vaultkit.continuity.shared_file import turn_at
from vaultkit.errors import VaultkitError
from vaultkit.results.continuity import EntryResult, Question
from vaultkit.text import one_line
from vaultkit.writing.run import Run


def answer(run: Run, id: str, text: str, repo: Path | None) -> EntryResult:
    texts = {"the answer": text}
    require_text(texts)
    path = agent_file(repo, ASK)
    run.refuse_secrets(texts)
    with turn_at(path, run.dry_run) as file:
        data = read_agent_file(path)
        question = _find(journal.questions_in(data), id, path)
        if one_line(question.answer) != one_line(text):
            if question.answer:
                run.warn(f"{question.id} had an answer already. Both are kept.")
            if not run.dry_run:
                file.replace(journal.with_answer(data, question, text))
    return run.result(EntryResult, path=path, id=question.id)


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
