"""The note that an argument of `fix` or `recheck` means."""

import os
from pathlib import Path

from vaultkit.audit.standing import ProjectMemory, StandingNotes
from vaultkit.errors import VaultkitError
from vaultkit.files import home_relative, typed_path
from vaultkit.graph.naming import find_note
from vaultkit.graph.resolve import fold
from vaultkit.memory.fact import fact_fields
from vaultkit.notes.names import stem_of
from vaultkit.text import some


def chosen_note(standing: StandingNotes, typed: str) -> str:
    """Return a note's path as findings give it. It may be typed as a path, or as a name."""
    bases = [standing.project, Path.cwd(), standing.context.root if standing.context else None]
    for base in filter(None, bases):
        path = Path(os.path.normpath(base / typed_path(typed)))
        if os.path.isfile(path):  # noqa: PTH113 (it must not raise for a name that is too long)
            label = standing.label(Path(os.path.realpath(path.parent), path.name))
            fact = standing.fact_at(standing.label(path)) or standing.fact_at(label)
            return standing.label_of(*fact) if fact else label
    facts = [
        standing.label_of(memory, name)
        for memory in standing.memories
        for name in _facts_called(memory, typed)
    ]
    if len(facts) > 1:
        problem = f"{typed} could be {some(facts, 3, ' or ')}."
        raise VaultkitError("ambiguous-note", problem, "Give its whole path, or --repo DIR.")
    if facts:
        return facts[0]
    if standing.context and not standing.project:
        return find_note(standing.context, typed)
    (memory,) = standing.memories
    raise VaultkitError(
        "no-note",
        f"There is no note {typed} in {home_relative(memory.folder or memory.project)}.",
        "Give its path as `vaultkit check` prints it.",
    )


def _facts_called(memory: ProjectMemory, typed: str) -> list[str]:
    wanted = fold(typed.strip("[]").replace("\\", "/")).removesuffix(".md")
    texts = memory.texts
    by_file = [name for name in texts if wanted in (fold(name[:-3]), fold(stem_of(name)))]
    if by_file or not wanted:
        return by_file
    return [name for name in texts if fold(fact_fields(texts[name]).get("name", "")) == wanted]
