"""Orders notes by what they mean, as well as by their words. It needs the `semantic` extra.

Each note is cut into chunks that the model can read, and each chunk gets a vector. The vectors have
a database of their own, because they take minutes to make. A vector is kept under the digest of its
text, so an edit, a move or an upgrade keeps most of them.
"""

import math
import os
import re
import sqlite3
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy

from vaultkit.core.base.cache import code_version
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.text import one_line, plural
from vaultkit.core.index.entries import content_digest
from vaultkit.services.search.fulltext import ASIDE, IndexedText, database_path, with_database
from vaultkit.services.search.model import Array, Model, load_model, unit, worker_pool
from vaultkit.services.search.question import ParsedQuestion
from vaultkit.services.search.ranking import Excerpt, Ranked, Ranking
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

# A note's closeness mixes the cosines of its best chunk, all of it, and its title and properties.
BEST_CHUNK, WHOLE_NOTE, HEAD = 0.45, 0.3, 0.25
# A note with many chunks has one that is close by chance, so this much of their log is taken off.
LENGTH_PENALTY = 0.02
# Unrelated texts come this close. Below it, a note needs one of the question's words.
MIN_COSINE = 0.15
# The weight of the best score for the words, in a note that has all of them.
WORDS = 0.3
# The closeness that is assumed for a note with all of the words and no vectors.
UNEMBEDDED = 0.5
# It puts a note that spells the question's identifiers before all others, whose scores are lower.
EXACT = 3.0
# A memory index repeats a line of every fact, and the fact itself is the better answer.
MEMORY_INDEX = 0.8
# So many of the best notes are read again token by token, each in so many of its best chunks.
REREAD_NOTES, REREAD_CHUNKS = 10, 3


class Chunk(NamedTuple):
    """`text` is what the model reads, and `excerpt` is where it stands in the note."""

    text: str
    excerpt: Excerpt


def chunks_of(document: IndexedText) -> list[Chunk]:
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
                    digests.append(content_digest(f"{self._model.key} {chunk.text}".encode()))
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


class Meaning:
    """The vectors of the notes that one search covers."""

    def __init__(self, notes: Searchable, paths: list[str], seconds: float | None) -> None:
        """Embed those of the notes that need it, in the order given, for at most `seconds`."""
        self._notes, self._paths = notes, paths
        if notes.survey.progress:
            notes.survey.progress(0, len(paths))  # the model may have to be downloaded first
        self._model = load_model(notes.context.machine.model)

        def bring_up_to_date(database: sqlite3.Connection) -> VectorIndex:
            index = VectorIndex(database, self._model, notes)
            index.add(index.lacking(paths), seconds)
            index.tidy()
            return index

        path = database_path(notes.context.root, "vectors")
        index = with_database(path, bring_up_to_date)
        if index is None:
            problem = f"The vectors cannot be saved in {path}."
            raise VaultkitError("cannot-write", problem, "Check that a file can be written there.")
        self._index = index
        if lacking := index.lacking(paths):
            notes.survey.warnings.append(
                f"Searched by words only in the oldest {plural(len(lacking), 'note')} of "
                f"{len(paths):,}. Search again to index more, or run `vaultkit search --semantic`."
            )

    def rank(self, question: ParsedQuestion, by_words: Ranking, limit: int) -> list[Ranked]:
        """Return the best notes first, given how they rank by their words."""
        tokens, shares = self._model.read_question(_weighed(question, by_words.word_weights))
        vector = unit(shares @ tokens)
        matching = {hit.path: hit for hit in by_words.hits}
        scores = self._first_scores(vector, matching)

        def final_score(path: str) -> float:
            is_exact = path in matching and matching[path].is_exact
            return scores[path] * self._score_factor(path) + (EXACT if is_exact else 0)

        order = sorted(scores, key=lambda path: (-final_score(path), path))
        order = order[: max(limit, REREAD_NOTES)]
        chunks = {path: self._best_chunks(path, vector) for path in order}
        reread = [(path, chunk) for path in order[:REREAD_NOTES] for chunk in chunks[path]]
        excerpts = {path: found[0].excerpt for path, found in chunks.items() if found}
        for path, (agreement, excerpt) in self._reread(reread, unit(tokens), shares).items():
            scores[path] += agreement
            excerpts[path] = excerpt
        for hit in by_words.hits:
            if hit.is_exact or hit.coverage > 0.5 or hit.path not in excerpts:
                excerpts[hit.path] = hit.excerpt
        order.sort(key=lambda path: (-final_score(path), path))
        return [Ranked(p, final_score(p), excerpts.get(p, Excerpt(""))) for p in order[:limit]]

    def _first_scores(self, question: Array, matching: Mapping[str, Ranked]) -> dict[str, float]:
        """Add each note's closeness to its score for the words.

        The words count by the share of the question that a note has. So they weigh most when the
        note says what was asked, and little when it shares a word or two with a paraphrase.
        """
        scores = {}
        for path in self._paths:
            vectors = self._index.vectors_of(path)
            if vectors is None or path not in self._notes.versions:
                continue
            cosines = (vectors @ question).tolist()
            if max(cosines) >= MIN_COSINE or path in matching:
                whole = float(unit(vectors.sum(axis=0)) @ question)
                closeness = BEST_CHUNK * max(cosines) + WHOLE_NOTE * whole + HEAD * cosines[0]
                scores[path] = max(closeness - LENGTH_PENALTY * math.log(len(vectors)), 0)
        best = max((hit.score for hit in matching.values()), default=0) or 1
        for path, hit in matching.items():
            stand_in = UNEMBEDDED * hit.coverage
            scores[path] = scores.get(path, stand_in) + WORDS * hit.coverage * hit.score / best
        return scores

    def _score_factor(self, path: str) -> float:
        # These scores lie closer together than those for words, so a milder factor does as much.
        factor = math.sqrt(self._notes.standing(path))
        return factor * MEMORY_INDEX if path.endswith("/MEMORY.md") else factor

    def _best_chunks(self, path: str, question: Array) -> list[Chunk]:
        document, vectors = self._notes.document(path), self._index.vectors_of(path)
        chunks = chunks_of(document) if document else []
        if vectors is None or len(vectors) != len(chunks):  # it has changed since it was embedded
            return chunks[:REREAD_CHUNKS]
        return [chunks[number] for number in numpy.argsort(-(vectors @ question))[:REREAD_CHUNKS]]

    def _reread(
        self, chunks: list[tuple[str, Chunk]], tokens: Array, shares: Array
    ) -> dict[str, tuple[float, Excerpt]]:
        """Find each note's chunk that has the closest counterparts of the question's tokens.

        One vector for a whole chunk blurs the detail that a question is often about.
        """
        best: dict[str, tuple[float, Excerpt]] = {}
        with worker_pool() as pool:
            readings = pool.map(self._model.read_closely, [chunk.text for _, chunk in chunks])
            for (path, chunk), reading in zip(chunks, readings, strict=True):
                agreement = max(float((tokens @ reading.T).max(axis=1) @ shares), 0)
                if path not in best or agreement > best[path][0]:
                    best[path] = (agreement, chunk.excerpt)
        return best


def _weighed(question: ParsedQuestion, weights: Mapping[str, float]) -> list[tuple[str, float]]:
    """Weigh the question's words by their rarity, so that a name in every note does not lead."""
    return [(word, weights.get(word, 0)) for word in re.findall(r"[^\W_]+|\S", question.text)]
