"""`vaultkit graph`: the links that Obsidian would resolve, whole or around one note."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.graph.export import GraphLink, links_of, to_graphml, to_mermaid, to_networkx
from vaultkit.graph.index import LinkIndex, load_index
from vaultkit.graph.walk import is_note
from vaultkit.workflows.naming import find_note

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


def _select(
    context: Context, around: Around, depth: int
) -> tuple[LinkIndex, list[str], list[GraphLink]]:
    index = load_index(context.root)
    links = links_of(index)
    if around is None:
        return index, list(index.notes), links
    near = {find_note(context, around)}
    for _ in range(depth):
        reached = {link.source for link in links if link.target in near}
        reached |= {link.target for link in links if link.target and link.source in near}
        if reached <= near:
            break
        near |= reached
    links = [x for x in links if x.source in near and (x.target is None or x.target in near)]
    return index, [path for path in index.notes if path in near], links
