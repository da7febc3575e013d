"""Finds the Dataview, Bases and search queries with which an index lists the sessions folder."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from vaultkit.core.base.config import Settings
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import inside, read_note
from vaultkit.core.base.text import decode, one_line, readable
from vaultkit.core.index.link_index import LinkIndex
from vaultkit.core.index.resolve import fold
from vaultkit.core.index.walk import is_note
from vaultkit.core.notes.outline import Outline

_LANGUAGES = {"dataview": "Dataview", "dataviewjs": "Dataview", "base": "Bases", "query": "search"}
_FOR_TASKS = re.compile(r"[\s>]*task\b", re.IGNORECASE)
# The look-ahead also finds quotes inside quotes, as in dv.pages('"Sessions"').
_FOLDER = re.compile(r"""(?=(["'])([^"'\n]+)\1)|path:([^\s"']+)""")
_NEGATED = re.compile(r"""(?:-|!=\s*|![\w.]*\((?:[\w.]+,\s*)?|-path:)$""")


class FolderQuery(NamedTuple):
    """A query that lists a folder. Obsidian runs it, but it makes no links."""

    note: str
    line: int
    kind: str
    text: str  # the line of the query that names the folder
    folder: str

    def lists(self, path: str) -> bool:
        return fold(path).startswith(f"{fold(self.folder)}/")


def folder_queries(graph: LinkIndex, settings: Settings) -> list[FolderQuery]:
    """Return the queries for sessions in the indexes, and in the notes that the index links to."""
    linked = (target for _, target in graph.links_from(settings.index) if target)
    nearby = [path for path in linked if is_note(path) and not settings.is_session(path)]
    found = []
    for note in dict.fromkeys([*settings.indexes, *nearby]):
        for line, kind, source in _queries_in(graph, note):
            for text, folder in _folders_in(source):
                inner, outer = f"{fold(settings.sessions)}/", f"{fold(folder)}/"
                if inner.startswith(outer) or outer.startswith(inner):
                    found.append(FolderQuery(note, line, kind, text, folder))
    return found


def _queries_in(graph: LinkIndex, note: str) -> Iterator[tuple[int, str, str]]:
    """Yield the line, kind and source of each query in a note, and of each base that it shows."""
    outline = Outline(_read(graph, note))
    for block in outline.code_blocks:
        language = (block.language or "").lower().partition(" ")[0]
        source = "\n".join(outline.lines[block.start + 1 : block.end])
        if language in _LANGUAGES and not _FOR_TASKS.match(source):
            yield block.start + 1, _LANGUAGES[language], source
    for link, target in graph.links_from(note):
        if target and target.lower().endswith(".base"):
            yield link.line, "Bases", _read(graph, target)


def _folders_in(source: str) -> Iterator[tuple[str, str]]:
    for line in source.splitlines():
        for match in _FOLDER.finditer(line):
            if not _NEGATED.search(line[: match.start()]):
                yield one_line(line.lstrip("> -")), (match[2] or match[3]).strip("/")


def _read(graph: LinkIndex, path: str) -> str:
    with suppress(OSError, VaultkitError):  # An unreadable note has a finding of its own.
        return readable(decode(read_note(inside(graph.root, path))))
    return ""
