"""Starts a command that writes, after finishing any memory command that was killed."""

from pathlib import Path

from vaultkit.content.memory.journal import (
    JournalEntry,
    journal_files,
    read_journal_entry,
    taken_over,
)
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.context import Context
from vaultkit.services.saving.run import Run


def start_run(
    vault: Path | None, push: bool = True, dry_run: bool = False, *, is_unattended: bool = False
) -> Run:
    """Return the run of one command. `vault` is None for a command that can do without one."""
    # The settings are read for each command: a sync may have pulled new ones since the last.
    run = Run(Context.load(vault) if vault else None, push=push, dry_run=dry_run)
    run.is_unattended = is_unattended
    if vault and not dry_run:
        _finish_killed(run)
    return run


def _finish_killed(run: Run) -> None:
    """Finish each killed command. One that still cannot finish waits, and blocks nothing."""
    for note in journal_files(run.context.root):
        try:
            with taken_over(note) as is_killed:
                if is_killed:
                    begun = read_journal_entry(note)
                    run.warn(*_finish(begun, run))
                    note.unlink()
                    run.warn(f"Finished a {begun} that had been killed.")
        except (VaultkitError, OSError) as error:
            run.warn(f"A killed command cannot be finished. {error} To give it up, delete {note}.")


def _finish(begun: JournalEntry, next_write: Run) -> tuple[str, ...]:
    """Do the rest of the command, and return its warnings."""
    # Every write comes through this module, so the commands are loaded only after a kill.
    from vaultkit.commands.prune import finish_prune
    from vaultkit.commands.remember import finish_remember
    from vaultkit.commands.resolve import finish_resolve
    from vaultkit.commands.restore import finish_restore
    from vaultkit.content.memory.fact import NewFact
    from vaultkit.services.saving.mirroring import recover

    run = Run(next_write.context, push=next_write.push and begun.push)
    run.is_unattended = next_write.is_unattended
    recover(run)
    match begun.command, begun.arguments:
        case "remember", {"fact": fact, "project": project, "old": old}:
            finish_remember(run, NewFact.of(**fact), Path(project), old)
            return run.outcome.warnings
        case "restore", {"paths": paths}:
            finish_restore(run, paths)
        case "resolve", {"path": path, "keep": keep}:
            finish_resolve(run, path, keep, begun.arguments.get("shown"))
        case "prune", {"reasons": reasons}:
            finish_prune(run, reasons)
        case _:
            raise VaultkitError("bad-file", "Its note is damaged.", "Run that command again.")
    if not run.took_effect:
        problem = f"The {begun} cannot be committed now."
        raise VaultkitError("cannot-write", problem, " ".join(run.outcome.warnings))
    return run.outcome.warnings
