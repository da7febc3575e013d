"""Orders notes by what they mean, as well as by their words. It needs the `semantic` extra."""

import math
import re
import sqlite3
from collections.abc import Mapping

import numpy

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.text import plural
from vaultkit.services.search.database import database_path, with_database
from vaultkit.services.search.model import Array, load_model, unit, worker_pool
from vaultkit.services.search.question import Question
from vaultkit.services.search.ranking import Excerpt, Ranked, Ranking
from vaultkit.services.search.searchable import Searchable
from vaultkit.services.search.vectors import Chunk, VectorIndex, chunks_of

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

    def rank(self, question: Question, by_words: Ranking, limit: int) -> list[Ranked]:
        """Return the best notes first, given how they rank by their words."""
        tokens, shares = self._model.read_question(_weighed(question, by_words.word_weights))
        vector = unit(shares @ tokens)
        matching = {hit.path: hit for hit in by_words.hits}
        scores = self._first_scores(vector, matching)

        def final_score(path: str) -> float:
            is_exact = path in matching and matching[path].is_exact
            return scores[path] * self._standing(path) + (EXACT if is_exact else 0)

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

    def _standing(self, path: str) -> float:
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


def _weighed(question: Question, weights: Mapping[str, float]) -> list[tuple[str, float]]:
    """Weigh the question's words by their rarity, so that a name in every note does not lead."""
    return [(word, weights.get(word, 0)) for word in re.findall(r"[^\W_]+|\S", question.text)]
