"""`answer`: answers a question in a repository's `ASK.md`. It needs no vault."""

from pathlib import Path

from vaultkit.content.handoffs import journal
from vaultkit.content.handoffs.agent_files import agent_file, read_agent_file
from vaultkit.content.handoffs.journal import ASK
from vaultkit.content.handoffs.shared_file import lock_for_writing
from vaultkit.core.base.arguments import PathLike, require_text
from vaultkit.core.base.caller import AGENT_NAMES, current_agent
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.results.handoffs import EntryResult, Question
from vaultkit.core.base.text import one_line
from vaultkit.services.saving.run import Run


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
        question = _find(journal.questions_in(data), id, path)
        if one_line(question.answer) not in (one_line(text), one_line(marked)):
            if question.answer:
                run.warn(f"{question.id} had an answer already. Both are kept.")
            if agent:
                run.warn(f"The answer is marked as relayed by {AGENT_NAMES[agent]}.")
            if not run.dry_run:
                file.replace(journal.with_answer(data, question, marked))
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
