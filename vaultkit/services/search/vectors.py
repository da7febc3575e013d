"""Cuts notes into chunks that the model can read, and stores a vector for each.

The vectors have a database of their own, because they take minutes to make.
A vector is kept under the digest of its text, so an edit, a move or an upgrade keeps most of them.
"""

import math
import os
import re
import sqlite3
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy

from vaultkit.core.base.cache import code_version
from vaultkit.core.base.text import one_line
from vaultkit.core.index.entries import digest_of
from vaultkit.services.search.fulltext import ASIDE, Document
from vaultkit.services.search.model import Array, Model, unit, worker_pool
from vaultkit.services.search.ranking import Excerpt
from vaultkit.services.search.searchable import Searchable

CHUNK_CHARS = 500
_MAX_TITLE_CHARS = 100
# A chunk ends at the first kind of break that its second half has.
_BREAKS = ("\n#", "\n\n", "\n", ". ", "。", " ")
# An interrupted run loses at most this many chunks.
BATCH = 32
_DIGEST_BYTES = 16
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB)",
    "CREATE TABLE IF NOT EXISTS notes (path BLOB PRIMARY KEY, version BLOB, digests BLOB)",
)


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


class VectorIndex:
    """The vectors of one vault. Each is stored as one signed byte for each dimension."""

    def __init__(self, database: sqlite3.Connection, model: Model, notes: Searchable) -> None:
        self._database, self._model, self._notes = database, model, notes
        self._maker = f"{model.key} {code_version()} ".encode()
        for statement in _SCHEMA:
            database.execute(statement)
        query = "SELECT digest, vector FROM vectors WHERE length(vector) = ?"
        self._vectors: dict[bytes, bytes] = dict(database.execute(query, (model.dimensions,)))
        self._chunks: dict[str, list[bytes]] = {}  # of the notes whose vectors are all there
        self._stored: list[str] = []
        for name, version, joined in database.execute("SELECT * FROM notes").fetchall():
            path, digests = os.fsdecode(name), _split(joined)
            self._stored.append(path)
            is_current = version == self._maker + notes.versions.get(path, b"")
            if is_current and digests and all(digest in self._vectors for digest in digests):
                self._chunks[path] = digests

    def lacking(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if path not in self._chunks]

    def add(self, paths: list[str], seconds: float | None) -> None:
        """Embed these notes in order, saving as it goes, until they are done or the time is up."""
        deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        with worker_pool() as pool:
            waiting: dict[bytes, str] = {}
            finished: list[tuple[str, bytes, list[bytes]]] = []
            for path in self._notes.with_progress(paths):
                document = self._notes.document(path)
                digests = []
                for chunk in chunks_of(document) if document else ():
                    digests.append(digest_of(f"{self._model.key} {chunk.text}".encode()))
                    if digests[-1] not in self._vectors:
                        waiting[digests[-1]] = chunk.text
                    if len(waiting) >= BATCH:
                        self._save(pool, waiting, finished)
                        waiting, finished = {}, []
                        if time.monotonic() > deadline:
                            return
                if document:
                    finished.append((path, document.version, digests))
            self._save(pool, waiting, finished)

    def tidy(self) -> None:
        """Forget the notes that are gone, and the vectors that no note has any more."""
        # An absolute path may be another project's memory, which its next search will want.
        unknown = (path for path in self._stored if path not in self._notes.versions)
        gone = [path for path in unknown if not _is_outside_file(path)]
        run = self._database.execute
        with self._database:
            for path in gone:
                run("DELETE FROM notes WHERE path = ?", (os.fsencode(path),))
            used = {
                each for (joined,) in run("SELECT digests FROM notes") for each in _split(joined)
            }
            unused = self._vectors.keys() - used
            # A few may belong to a note that was cut short, here or in another search.
            if len(unused) > len(used) / 2:
                self._database.executemany("DELETE FROM vectors WHERE digest = ?", zip(unused))

    def vectors_of(self, path: str) -> Array | None:
        """Return a row of length 1 for each of a note's chunks, if it has been embedded."""
        if path not in self._chunks:
            return None
        joined = b"".join(self._vectors[digest] for digest in self._chunks[path])
        rows = numpy.frombuffer(joined, numpy.int8).reshape(-1, self._model.dimensions)
        return unit(rows.astype(numpy.float32))

    def _save(
        self,
        pool: ThreadPoolExecutor,
        texts: dict[bytes, str],
        notes: list[tuple[str, bytes, list[bytes]]],
    ) -> None:
        """Embed the texts, and store them with the notes that they complete."""
        embedded = pool.map(self._model.embed, texts.values())
        vectors = dict(zip(texts, map(_packed, embedded), strict=True))
        rows = [
            (os.fsencode(path), self._maker + version, b"".join(digests))
            for path, version, digests in notes
        ]
        with self._database:
            self._database.executemany("REPLACE INTO vectors VALUES (?, ?)", vectors.items())
            self._database.executemany("REPLACE INTO notes VALUES (?, ?, ?)", rows)
        self._vectors |= vectors
        self._chunks |= {path: digests for path, _, digests in notes}


def _packed(vector: Array) -> bytes:
    scaled = vector * 127 / numpy.abs(vector).max()
    return bytes(scaled.round().astype(numpy.int8))


def _split(joined: bytes) -> list[bytes]:
    return [joined[start : start + _DIGEST_BYTES] for start in range(0, len(joined), _DIGEST_BYTES)]


def _is_outside_file(path: str) -> bool:
    return Path(path).is_absolute() and Path(path).exists()
