"""`search`: gather the notes, bring their index up to date, and rank or list them."""

import datetime
import sqlite3
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from vaultkit.core.base.arguments import PathLike, existing_folder
from vaultkit.core.base.cache import code_version
from vaultkit.core.base.checkouts import checkout_top
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.results.reading import SearchResult
from vaultkit.core.context import Context
from vaultkit.services.checks.survey import VaultSurvey
from vaultkit.services.saving.continuity import find_parked
from vaultkit.services.search.filters import Filters
from vaultkit.services.search.fulltext import FullText, database_path, with_database
from vaultkit.services.search.hits import best_hits, is_archived, newest_first, newest_hits
from vaultkit.services.search.question import ParsedQuestion, parse_question
from vaultkit.services.search.ranking import SHORTLIST, Ranking, rank
from vaultkit.services.search.searchable import (
    OutsideFile,
    Searchable,
    private_handoffs,
    project_logs,
    project_memory,
)
from vaultkit.services.setup.command_line import how_to_add

if TYPE_CHECKING:
    from vaultkit.services.search.meaning import Meaning

MAX_QUERY_CHARS = 2000
_ATTEMPTS = 5


def search(
    vault: Path,
    query: str | None = None,
    limit: int = 10,
    *,
    project: str | None = None,
    kind: str | Sequence[str] = (),
    since: datetime.date | str | None = None,
    until: datetime.date | str | None = None,
    repo: PathLike | None = None,
    semantic: bool = False,
    indexing_seconds: float | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> SearchResult:
    """Find the notes, facts and handoffs that best answer a plain question, or else the newest.

    The result is a sequence of hits. The logs and memory of the project at `repo`, by default
    the working folder, are searched too. `semantic` also searches by meaning, after indexing
    for at most `indexing_seconds`. `progress` is told the notes read and their total.
    """
    filters = Filters.parse(project, kind, since, until)
    query = _checked_query(query, limit, filters)
    notes = _gather(VaultSurvey(Context.load(vault), progress, with_digests=True), repo)
    paths = filters.passing(notes)
    # With no query this only indexes, which is how a user prepares for later searches.
    meaning = _meaning(notes, paths, query, indexing_seconds) if semantic else None
    question = parse_question(query, datetime.date.today())
    if query:
        candidates = max(2 * limit, SHORTLIST)
        by_words = _by_words(notes, paths, question, candidates)
        ranked = meaning.rank(question, by_words, candidates) if meaning else by_words.hits
        hits = best_hits(notes, ranked, limit)
    else:
        hits = newest_hits(notes, paths, limit)
    warnings = tuple(dict.fromkeys(notes.survey.warnings))
    return SearchResult(hits, len(paths), warnings, semantic=meaning is not None)


def _checked_query(given: str | None, limit: int, filters: Filters) -> str:
    """Return the query, or "" when the newest notes are wanted."""
    query = given or ""
    if limit < 1:
        raise VaultkitError("bad-limit", f"The limit is {limit}.", "Give 1 or more.")
    if len(query) > MAX_QUERY_CHARS:
        problem = f"The query is longer than {MAX_QUERY_CHARS:,} characters."
        raise VaultkitError("bad-query", problem, "Ask a shorter question.")
    # A blank query is more often a script's unset variable than a wish for everything.
    if given is not None and not query.strip() and filters == Filters():
        fix = "Give a question or a few words, or leave it out to list the newest notes."
        raise VaultkitError("bad-query", "The query is empty.", fix)
    return query.strip()


def _gather(survey: VaultSurvey, repo: PathLike | None) -> Searchable:
    """Add the parked handoffs, and the working project's logs and memory, to the vault's notes."""
    try:
        folder = existing_folder(repo)
    except FileNotFoundError:  # the working folder has been deleted
        folder = survey.context.root
    top = checkout_top(folder) or folder
    parked, warnings = find_parked(survey.context)
    survey.warnings += warnings
    files = {handoff.path: OutsideFile("parked", handoff.data) for handoff in parked}
    files |= private_handoffs(survey.warnings)
    for place in dict.fromkeys((top, folder)):
        files |= project_logs(place, survey.warnings)
    return Searchable(survey, top, files | project_memory(top, survey.warnings))


def _meaning(
    notes: Searchable, paths: Collection[str], query: str, indexing_seconds: float | None
) -> "Meaning | None":
    """Prepare the search by meaning. If that cannot be done, a warning says how to get it."""
    try:
        from vaultkit.services.search.meaning import Meaning
        from vaultkit.services.search.model import require_readable

        require_readable(query, notes.context.machine.model)
        return Meaning(notes, newest_first(notes, paths), indexing_seconds)
    except ImportError as error:
        reason = f"Search by meaning needs the `semantic` extra ({error}). {how_to_add('semantic')}"
    except VaultkitError as error:
        reason = str(error)
    notes.survey.warnings.append(f"Searched by words only. {reason}")
    return None


def _by_words(
    notes: Searchable, paths: Collection[str], question: ParsedQuestion, limit: int
) -> Ranking:
    archived = {path for path in paths if is_archived(notes, path)}

    def standing(group: set[str], path: str) -> float:
        return notes.standing(path) if path in group and path in notes.versions else 0

    def rank_all(store: FullText) -> Ranking:
        """Rank the archive apart, so that it cannot crowd other notes off the shortlist."""
        days = notes.days() if question.periods else {}
        hits, weights = rank(store, question, days, partial(standing, set(paths) - archived), limit)
        if archived:
            hits += rank(store, question, days, partial(standing, archived), limit).hits
        return Ranking(sorted(hits, key=lambda hit: -round(hit.score, 9)), weights)

    def answer(database: sqlite3.Connection) -> Ranking | None:
        store = FullText(database, code_version())
        store.prepare()
        store.verify()
        for _ in range(_ATTEMPTS):
            writes = store.outside_writes()
            notes.bring_up_to_date(store)
            store.seal()
            database.execute("BEGIN")  # one view of the tables, whatever another search writes
            # A search in another project may just have put its memory in the place of this one's.
            if store.outside_writes() == writes or store.versions() == notes.versions:
                return rank_all(store)
            database.rollback()
        return None

    ranked = with_database(database_path(notes.context.root, "search"), answer)
    return _without_cache(answer) if ranked is None else ranked


def _without_cache(answer: Callable[[sqlite3.Connection], Ranking | None]) -> Ranking:
    """Answer from a temporary index, so that a read-only or busy cache costs only time."""
    with closing(sqlite3.connect("")) as database:
        try:
            return answer(database) or Ranking([], {})
        except sqlite3.OperationalError as error:
            if "fts5" in str(error):
                fix = "Install vaultkit with a Python whose SQLite has FTS5, such as python.org's."
            else:
                fix = "Set TMPDIR to a folder that can be written and has free space."
            problem = f"SQLite {sqlite3.sqlite_version} could not build the search index: {error}."
            raise VaultkitError("no-search", problem, fix) from error
