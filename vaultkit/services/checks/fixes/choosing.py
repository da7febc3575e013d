"""The note that an argument of `fix` or `recheck` means."""

from functools import partial

from vaultkit.content.memory.fact import fact_fields
from vaultkit.core.index.naming import Candidate, choose
from vaultkit.core.index.walk import is_note, list_files
from vaultkit.services.checks.standing import StandingNotes

_FIX = "Give its path as `vaultkit check` prints it. For another project's, add --repo DIR."


def chosen_note(standing: StandingNotes, typed: str) -> str:
    """Choose among all the notes that an audit covers, and return the path that findings give."""
    labels = [note.path for note in standing.instructions]
    archive: tuple[str, ...] = ()
    if standing.context and not standing.project:
        labels += filter(is_note, list_files(standing.context.root))
        archive = (f"{standing.context.settings.archive}/",)
    others = [
        Candidate(label, str(standing.file_at(label)), needs_path=label.startswith(archive))
        for label in labels
        if not standing.fact_at(label)
    ]
    candidates = _facts(standing) + others
    return choose(typed, candidates, root=standing.root, fix=_FIX).label


def chosen_fact(standing: StandingNotes, typed: str) -> str:
    """Choose among the files of agent memory alone."""
    return choose(typed, _facts(standing), root=standing.root, kind="fact", fix=_FIX).label


def _facts(standing: StandingNotes) -> list[Candidate]:
    """List the agent's file and the mirror's copy of each fact."""
    return [
        Candidate(standing.label_of(memory, name), str(folder / name), partial(_names, text))
        for memory in standing.memories
        for folder in (memory.folder, memory.mirror and standing.file_at(memory.mirror))
        if folder
        for name, text in memory.texts.items()
    ]


def _names(text: str) -> list[str]:
    return [fact_fields(text).get("name", "")]
