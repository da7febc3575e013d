"""`vaultkit graph`: the links that Obsidian would resolve, whole or around one note."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.graph.export import GraphLink, links_of, to_graphml, to_mermaid, to_networkx
from vaultkit.graph.index import LinkIndex, load_index
from vaultkit.graph.suggest import Suggester
from vaultkit.graph.walk import is_note

if TYPE_CHECKING:
    import networkx

Around = str | os.PathLike[str] | None


@dataclass(frozen=True)
class GraphExport:
    """`text` holds the GraphML or Mermaid. For JSON, the other fields are the export."""

    notes: tuple[str, ...]
    links: tuple[GraphLink, ...]
    text: str | None
    warnings: tuple[str, ...]


def graph(context: Context, around: Around, depth: int) -> "networkx.MultiDiGraph[str]":
    return to_networkx(*_select(context, around, depth))


def export_graph(context: Context, format: str, around: Around, depth: int) -> GraphExport:
    writers = {"json": None, "graphml": to_graphml, "mermaid": to_mermaid}
    if format not in writers:
        raise VaultkitError(
            "bad-format", f'There is no graph format "{format}".', f"Use {', '.join(writers)}."
        )
    index, sources, links = _select(context, around, depth)
    write = writers[format]
    skipped = {path: index.notes[path].unreadable for path in sources} | index.closed_folders
    return GraphExport(
        tuple(filter(is_note, sources)),
        tuple(links),
        write(to_networkx(index, sources, links)) if write else None,
        tuple(f"{path} cannot be read: {reason}." for path, reason in skipped.items() if reason),
    )


def find_note(context: Context, index: LinkIndex, given: str | os.PathLike[str]) -> str:
    """The file that the user means, by its path or by its name as in a link."""
    typed = os.fspath(given)
    name = typed.removeprefix("[[").removesuffix("]]")
    path = context.locate(typed, note=True)
    if found := path if path in index.files else index.resolver.resolve(name, ""):
        return found
    likely = Suggester(index, dict).suggest(name)
    raise VaultkitError(
        "no-note",
        f'The vault has no note "{typed}".',
        f"Try {likely.path}: {likely.reason}." if likely else "Give its name or its path.",
    )


def _select(
    context: Context, around: Around, depth: int
) -> tuple[LinkIndex, list[str], list[GraphLink]]:
    index = load_index(context.root)
    links = links_of(index)
    if around is None:
        return index, list(index.notes), links
    near = {find_note(context, index, around)}
    for _ in range(depth):
        reached = {link.source for link in links if link.target in near}
        reached |= {link.target for link in links if link.target and link.source in near}
        if reached <= near:
            break
        near |= reached
    links = [x for x in links if x.source in near and (x.target is None or x.target in near)]
    return index, [path for path in index.notes if path in near], links
