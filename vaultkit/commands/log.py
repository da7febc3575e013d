"""`log`: adds a dated entry to a repository's `NOTES.md`. It needs no vault."""

from vaultkit.content.handoffs import journal
from vaultkit.content.handoffs.agent_files import agent_file
from vaultkit.content.handoffs.journal import NOTES
from vaultkit.content.handoffs.shared_file import lock_for_writing
from vaultkit.core.base.arguments import PathLike, require_text
from vaultkit.core.base.results.handoffs import EntryResult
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
