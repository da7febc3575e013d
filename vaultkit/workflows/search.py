"""`vaultkit search`: bring the full-text tables up to date, then rank."""

import datetime
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Literal, overload

from vaultkit.audit.superseded import replaced_notes
from vaultkit.audit.survey import Survey
from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.graph.cache import code_version, using_cache
from vaultkit.graph.fulltext import FullText
from vaultkit.graph.index import Progress
from vaultkit.graph.question import Question, parse_question
from vaultkit.graph.ranking import Ranked, rank
from vaultkit.workflows.searchable import Searchable

Kind = Literal["note", "session", "fact", "handoff", "decision"]

MAX_QUERY_CHARS = 2000
# Scales the score of what is archived, superseded, a template or ignored.
SET_ASIDE = 0.6
# A change to either starts the tables afresh.
_PRODUCERS = ("graph/fulltext.py", "workflows/searchable.py")


@dataclass(frozen=True)
class Hit:
    """`path` is absolute for a note in an external continuity folder."""

    path: str
    title: str
    kind: Kind
    date: datetime.date | None
    score: float
    snippet: str
    superseded: bool
    superseded_by: str | None
    archived: bool


@dataclass(frozen=True)
class SearchResult(Sequence[Hit]):
    """A sequence of hits, the best first. `searched` is the number of notes."""

    hits: tuple[Hit, ...]
    searched: int
    warnings: tuple[str, ...]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | Sequence[Hit]:
        return self.hits[index]


def search(context: Context, query: str, limit: int, progress: Progress | None) -> SearchResult:
    question = _checked(query, limit)
    survey = Survey(context, progress, with_digests=True)
    notes = Searchable(survey)
    replaced = replaced_notes(survey)
    archive = f"{context.settings.archive}/"

    def is_superseded(path: str) -> bool:
        return path in replaced or notes.note(path).says_superseded

    def standing(path: str) -> float:
        if path not in notes.versions:
            return 0
        is_quiet = path in survey.index.notes and survey.scope.is_quiet(path)
        return SET_ASIDE if is_quiet or is_superseded(path) else 1

    def answer(database: sqlite3.Connection) -> list[Ranked]:
        store = FullText(database, code_version(*_PRODUCERS))
        store.prepare()
        store.verify()
        notes.bring_up_to_date(store)
        store.seal()
        database.execute("BEGIN")  # one view of the tables, whatever another search writes
        return rank(store, question, notes.days() if question.periods else {}, standing, limit)

    ranked = using_cache(context.root, answer)
    if ranked is None:
        ranked = _without_cache(answer)
    hits = tuple(
        Hit(
            path,
            notes.note(path).title,
            _kind(survey, notes, path),
            notes.note(path).date,
            round(score, 4),
            snippet,
            is_superseded(path),
            replaced.get(path),
            path.startswith(archive),
        )
        for path, score, snippet in ranked
    )
    return SearchResult(hits, len(notes.versions), tuple(dict.fromkeys(survey.warnings)))


def _checked(query: str, limit: int) -> Question:
    if limit < 1:
        raise VaultkitError("bad-limit", f"The limit is {limit}.", "Give 1 or more.")
    if len(query) > MAX_QUERY_CHARS:
        raise VaultkitError(
            "bad-query",
            f"The query is longer than {MAX_QUERY_CHARS:,} characters.",
            "Ask a shorter question.",
        )
    if not query.strip():
        raise VaultkitError("bad-query", "The query is empty.", "Give a question or a few words.")
    return parse_question(query, datetime.date.today())


def _without_cache(answer: Callable[[sqlite3.Connection], list[Ranked]]) -> list[Ranked]:
    """A read-only or busy cache costs time, and changes no answer."""
    with closing(sqlite3.connect("")) as database:
        try:
            return answer(database)
        except sqlite3.OperationalError as error:
            raise VaultkitError(
                "no-search",
                f"SQLite {sqlite3.sqlite_version} could not build the search index: {error}.",
                "Check the free space, and use a Python whose SQLite has FTS5.",
            ) from error


def _kind(survey: Survey, notes: Searchable, path: str) -> Kind:
    if survey.context.settings.is_session(path):
        return "session"
    if survey.in_mirror(path):
        return "note" if path.endswith("/MEMORY.md") else "fact"
    return notes.continuity_kind(path) or "note"
