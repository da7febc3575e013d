"""The full-text index that `search` and the prompt hook query, and its SQLite file in the cache."""

import os
import sqlite3
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, TypeVar

from vaultkit.core.base.cache import cache_path
from vaultkit.services.search.tokens import extra_tokens, spaced, without_accents

# A longer note is stored in parts: FTS5 takes quadratic time to mark the matches in one text.
PART_CHARS = 16_000
ASIDE = "\x1e"  # ends the body; the values of properties and the addresses of links follow
_MARK = "\x01"
_TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Mn Mc'"
_SCHEMA = (
    "CREATE TABLE search_parts (id INTEGER PRIMARY KEY, path BLOB, version BLOB, size INT)",
    "CREATE TABLE search_seal (sum INT)",
    "CREATE INDEX search_paths ON search_parts (path)",
    # `extras` has a line of tokens for each identifier in the names and the body, and `offsets`
    # says where each stands, counting through both.
    "CREATE TABLE search_texts (id INTEGER PRIMARY KEY, names, body, extras, offsets)",
    "CREATE VIRTUAL TABLE search_words USING fts5(names, body, extras, content=search_texts, "
    f'content_rowid=id, tokenize="{_TOKENIZER}")',
    "CREATE VIRTUAL TABLE search_stems USING fts5vocab(search_words, row)",
)

T = TypeVar("T")

WAIT_SECONDS = 2.0


class IndexedText(NamedTuple):
    """A note as it is indexed. `names` has its title, file name and aliases, one to a line."""

    path: str
    version: bytes
    names: str
    body: str


def _parts(body: str) -> Iterator[str]:
    """Cut a long body into parts, between paragraphs where that is possible."""
    start = 0
    while len(body) - start > PART_CHARS:
        last = start + PART_CHARS
        gaps = (body.rfind(gap, last - PART_CHARS // 4, last) for gap in ("\n\n", "\n", " ", "。"))
        end = next((gap + 1 for gap in gaps if gap > 0), last)
        yield body[start:end]
        start = end
    yield body[start:]


def _offsets(marked: str) -> list[int]:
    """Return where the marks stand, counted in the text without them."""
    return list(accumulate(map(len, marked.split(_MARK)[:-1])))


class FullText:
    """The full-text index.

    In its methods, a key names a note or one part of a long one, and `match` is an FTS5 expression.
    """

    def __init__(self, database: sqlite3.Connection, version: int) -> None:
        self._database = database
        self._version = version & 0x7FFFFFFF

    def prepare(self) -> None:
        """Create the tables, and replace any that another version of the code made."""
        if self._one("PRAGMA user_version") == self._version:
            return
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            if self._one("PRAGMA user_version") != self._version:
                for table in ("stems", "words", "texts", "parts", "seal"):
                    self._database.execute(f"DROP TABLE IF EXISTS search_{table}")
                for statement in (*_SCHEMA, f"PRAGMA user_version = {self._version}"):
                    self._database.execute(statement)

    def verify(self) -> None:
        """Raise if the index has changed since it was sealed, which SQLite would not notice."""
        with self._database:
            self._database.execute("BEGIN")
            for (total,) in self._database.execute("SELECT sum FROM search_seal").fetchall():
                if total != self._checksum():
                    raise sqlite3.DatabaseError("the search index is damaged")

    def seal(self) -> None:
        """Store the checksum that `verify` compares, if an update has removed it."""
        if not self._one("SELECT count(*) FROM search_seal"):
            with self._database:
                self._database.execute("BEGIN IMMEDIATE")
                self._database.execute("INSERT INTO search_seal VALUES (?)", (self._checksum(),))

    def _checksum(self) -> int:
        total = 0
        for (block,) in self._database.execute("SELECT CAST(block AS BLOB) FROM search_words_data"):
            total = zlib.crc32(block or b"", total)
        return total

    def versions(self) -> dict[str, bytes]:
        """Return the digest that each note had when it was indexed."""
        rows = self._database.execute("SELECT path, version FROM search_parts")
        # This is `os.fsdecode`, at a third of its cost for thousands of paths.
        codec = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()
        return {path.decode(*codec): version for path, version in rows}

    def update(self, documents: list[IndexedText], remove: Iterable[str] = ()) -> None:
        """Replace and remove notes in one short transaction, so that a `check` hardly waits."""
        rows = []
        for document in documents:
            names = spaced(document.names)
            for body in map(spaced, _parts(document.body)):
                found = extra_tokens(f"{names}\n{body}")
                extras = "\n".join(tokens for _, tokens in found)
                offsets = " ".join(str(offset) for offset, _ in found)
                rows.append((document.path, document.version, names, body, extras, offsets))
        run = self._database.execute
        with self._database:
            run("BEGIN IMMEDIATE")
            run("DELETE FROM search_seal")
            for path in (*remove, *(document.path for document in documents)):
                self._remove(path)
            for path, version, names, body, extras, offsets in rows:
                note = (os.fsencode(path), version, len(body))
                key = run("INSERT INTO search_parts VALUES (NULL, ?, ?, ?)", note).lastrowid
                texts = (key, names, body, extras, offsets)
                run("INSERT INTO search_texts VALUES (?, ?, ?, ?, ?)", texts)
                run(
                    "INSERT INTO search_words (rowid, names, body, extras) VALUES (?, ?, ?, ?)",
                    (key, without_accents(names), without_accents(body), extras),
                )

    def _remove(self, path: str) -> None:
        run = self._database.execute
        query = "SELECT search_texts.* FROM search_parts JOIN search_texts USING (id) WHERE path=?"
        for key, names, body, extras, _ in run(query, (os.fsencode(path),)).fetchall():
            run(
                "INSERT INTO search_words (search_words, rowid, names, body, extras) "
                "VALUES ('delete', ?, ?, ?, ?)",
                (key, without_accents(names), without_accents(body), extras),
            )
            run("DELETE FROM search_texts WHERE id = ?", (key,))
            run("DELETE FROM search_parts WHERE id = ?", (key,))

    def totals(self) -> tuple[int, float]:
        """Return the number of parts, and their mean length."""
        query = "SELECT count(*), avg(size) FROM search_parts"
        count, mean = self._database.execute(query).fetchone()
        return count, mean or 1.0

    def count(self, match: str) -> int:
        return self._one("SELECT count(*) FROM search_words(?)", match)

    def paths(self, match: str, *, in_names: bool = False) -> set[str]:
        """Return the notes that match anywhere, or in their titles and aliases."""
        query = "SELECT path FROM search_parts WHERE id IN (SELECT rowid FROM search_words(?))"
        rows = self._database.execute(query, (f"names: ({match})" if in_names else match,))
        return {os.fsdecode(path) for (path,) in rows}

    def stems(self, start: str) -> list[str]:
        """Return the indexed stems that begin with `start`."""
        query = "SELECT term FROM search_stems WHERE term >= ? AND term <= ?"
        return [stem for (stem,) in self._database.execute(query, (start, f"{start}\U0010ffff"))]

    def best(self, match: str, title_weight: float) -> Iterator[tuple[int, str]]:
        """Return the key and path of each part that matches, the best by BM25 first."""
        query = (
            "SELECT id, path FROM search_words(?) AS words CROSS JOIN search_parts "
            "ON id = words.rowid ORDER BY bm25(search_words, ?, 1), path, id"
        )
        rows = self._database.execute(query, (match, title_weight)).fetchall()
        return ((key, os.fsdecode(path)) for key, path in rows)

    def first_key(self, path: str) -> int:
        return self._one("SELECT min(id) FROM search_parts WHERE path = ?", os.fsencode(path))

    def texts(self, key: int) -> tuple[str, str]:
        query = "SELECT names, body FROM search_texts WHERE id = ?"
        for names, body in self._database.execute(query, (key,)).fetchall():
            return names, body
        raise sqlite3.DatabaseError("the search index is damaged")

    def places(self, match: str, keys: Iterable[int]) -> dict[int, tuple[list[int], list[int]]]:
        """Return where each of these parts matches: the offsets in its names and in its body."""
        marked = ", ".join(f"highlight(search_words, {column}, ?2, '')" for column in (0, 1))
        listed = ",".join(map(str, keys))
        query = f"SELECT rowid, {marked} FROM search_words(?1) WHERE +rowid IN ({listed})"
        rows = self._database.execute(query, (match, _MARK))
        return {key: (_offsets(names), _offsets(body)) for key, names, body in rows}

    def identifier_places(
        self, match: str, keys: Iterable[int]
    ) -> dict[int, tuple[list[int], list[int]]]:
        """Do as `places` does, for a `match` of the extra tokens that identifiers have."""
        listed = ",".join(map(str, keys))
        query = (
            "SELECT id, length(texts.names), offsets, highlight(search_words, 2, ?2, '') "
            "FROM search_words(?1) CROSS JOIN search_texts AS texts ON id = search_words.rowid "
            f"WHERE +search_words.rowid IN ({listed})"
        )
        found = {}
        for key, names_end, stored, marked in self._database.execute(query, (match, _MARK)):
            lines = zip(stored.split(), marked.split("\n"), strict=False)
            offsets = [int(offset) for offset, line in lines if _MARK in line]
            found[key] = (
                [offset for offset in offsets if offset < names_end],
                [offset - names_end - 1 for offset in offsets if offset > names_end],
            )
        return found

    def outside_writes(self) -> int:
        """Return a number that changes whenever another connection writes to the database."""
        return self._one("PRAGMA data_version")

    def _one(self, query: str, *values: object) -> int:
        value: int = self._database.execute(query, values).fetchone()[0]
        return value


def database_path(vault: Path, name: str) -> Path:
    return cache_path(vault, f"{name}.sqlite")


def with_database(path: Path, action: Callable[[sqlite3.Connection], T]) -> T | None:
    """Run `action` in one transaction, or return None if the file is busy or cannot be written.

    A damaged file is deleted, and `action` runs again on a new one.
    """
    for _ in range(2):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as database, database:
                return action(database)
        except OSError:
            break
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
            if not name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
                break
            for suffix in ("", "-journal"):
                with suppress(OSError):
                    Path(f"{path}{suffix}").unlink()
    return None
