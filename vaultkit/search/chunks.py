"""Cuts a note into the short texts that the model can read."""

import re
from typing import NamedTuple

from vaultkit.search.fulltext import ASIDE, Document
from vaultkit.search.passages import Excerpt
from vaultkit.text import one_line

CHUNK_CHARS = 500
_MAX_TITLE_CHARS = 100
# A chunk ends at the first kind of break that its second half has.
_BREAKS = ("\n#", "\n\n", "\n", ". ", "。", " ")


class Chunk(NamedTuple):
    """`text` is what the model reads, and `excerpt` is where it stands in the note."""

    text: str
    excerpt: Excerpt


def chunks_of(document: Document) -> list[Chunk]:
    """Return a note's chunks in order. The first is its title and properties.

    Adding to the end of a note changes only its last chunk.
    """
    body, _, aside = document.body.partition(ASIDE)
    title = re.sub("[-_]", " ", document.names.partition("\n")[0][:_MAX_TITLE_CHARS])
    chunks = [Chunk(one_line(f"{title} {aside[:CHUNK_CHARS]}"), Excerpt(body or aside))]
    start = 0
    while start < len(body):
        end = _end_of_chunk(body, start)
        if text := one_line(body[start:end]):
            chunks.append(Chunk(text, Excerpt(body, start)))
        start = end
    return chunks


def _end_of_chunk(body: str, start: int) -> int:
    last = start + CHUNK_CHARS
    if last >= len(body):
        return len(body)
    for mark in _BREAKS:
        found = body.rfind(mark, start + CHUNK_CHARS // 2, last)
        if found >= 0:
            return found + 1
    return last
