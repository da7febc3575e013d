"""`ask`: queues a question for the human in a repository's `ASK.md`. It needs no vault."""

from vaultkit.content.handoffs import journal
from vaultkit.content.handoffs.agent_files import agent_file, read_agent_file
from vaultkit.content.handoffs.journal import ASK, ASK_TITLE
from vaultkit.content.handoffs.shared_file import lock_for_writing
from vaultkit.core.base.arguments import PathLike, require_text
from vaultkit.core.base.results.handoffs import EntryResult
from vaultkit.core.base.text import one_line
from vaultkit.services.saving.run import Run
from vaultkit.services.views.overview.asked import note_question_in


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
