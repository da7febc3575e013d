"""The FTS5 tables in the cache. Only `search` makes and updates them."""

import os
import re
import sqlite3
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

# Scripts that put no space between words: Thai, Lao, Burmese, Khmer, Japanese, Chinese. Korean
# joins its particles to the word. Each character is a token, and a question asks for pairs.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\U00020000-\U0003ffff"
)
GAP = "\x1f"  # divides tokens, and is never shown
# A longer note is stored in parts: FTS5 takes quadratic time to mark the matches in one text.
PART_CHARS = 16_000
ASIDE = "\x1e"  # ends the body; the values of properties and the addresses of links follow
_MARK = "\x01"
_TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Mn Mc'"
_SCHEMA = (
    "CREATE TABLE search_parts (id INTEGER PRIMARY KEY, path BLOB, version BLOB, size INT)",
    "CREATE TABLE search_seal (sum INT)",
    "CREATE INDEX search_paths ON search_parts (path)",
    "CREATE TABLE search_texts (id INTEGER PRIMARY KEY, names TEXT, body TEXT)",
    "CREATE VIRTUAL TABLE search_words USING fts5(names, body, content=search_texts, "
    f'content_rowid=id, tokenize="{_TOKENIZER}")',
    "CREATE VIRTUAL TABLE search_stems USING fts5vocab(search_words, row)",
)
# SQLite takes accents off Latin letters alone. Each of these stays within its token.
_PLAINER = str.maketrans(
    dict(zip("άέήίϊΐόύϋΰώΆΈΉΊΌΎΏёЁøØłŁđĐıİ", "αεηιιιουυυωαεηιουωееoollddii", strict=True))
    | {"ß": "ss", "æ": "ae", "Æ": "ae", "œ": "oe", "Œ": "oe"}
)
_UNUSUAL = re.compile(f"[{''.join(map(chr, _PLAINER))}]")
_CONTROL = re.compile("[\0\x01\x1f\ufe00-\ufe0f]")


class Document(NamedTuple):
    path: str
    version: bytes
    names: str
    body: str


def normal(text: str) -> str:
    """One spelling for composed, full-width and ligature letters."""
    return _CONTROL.sub(" ", unicodedata.normalize("NFKC", text))


def plainer(text: str) -> str:
    return text.translate(_PLAINER) if _UNUSUAL.search(text) else text


def _spaced(text: str) -> str:
    text = normal(text)
    if text.isascii():
        return text
    return re.sub(f"[{UNSPACED}]+", lambda run: f"{GAP}{GAP.join(run[0])}{GAP}", text)


def _parts(body: str) -> Iterator[str]:
    start = 0
    while len(body) - start > PART_CHARS:
        last = start + PART_CHARS
        gaps = (body.rfind(gap, last - PART_CHARS // 4, last) for gap in ("\n\n", "\n", " ", "。"))
        end = next((gap + 1 for gap in gaps if gap > 0), last)
        yield body[start:end]
        start = end
    yield body[start:]


def _offsets(marked: str) -> list[int]:
    return [mark.start() - before for before, mark in enumerate(re.finditer(_MARK, marked))]


class FullText:
    """A key names a note, or one part of a long one. `match` is an FTS5 expression."""

    def __init__(self, database: sqlite3.Connection, version: int) -> None:
        self._database = database
        self._version = version & 0x7FFFFFFF

    def prepare(self) -> None:
        """Start afresh when other code made the tables."""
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
        """SQLite misses damage inside a block of the index, and would answer from it."""
        with self._database:
            self._database.execute("BEGIN")
            for (total,) in self._database.execute("SELECT sum FROM search_seal").fetchall():
                if total != self._checksum():
                    raise sqlite3.DatabaseError("the search index is damaged")

    def seal(self) -> None:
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
        rows = self._database.execute("SELECT path, version FROM search_parts")
        return {os.fsdecode(path): version for path, version in rows}

    def update(self, documents: list[Document], remove: Iterable[str] = ()) -> None:
        """One short transaction, so that a `check` beside it hardly waits."""
        rows = [
            (document.path, document.version, _spaced(document.names), _spaced(part))
            for document in documents
            for part in _parts(document.body)
        ]
        run = self._database.execute
        with self._database:
            run("BEGIN IMMEDIATE")
            run("DELETE FROM search_seal")
            for path in (*remove, *(document.path for document in documents)):
                self._remove(path)
            for path, version, names, body in rows:
                note = (os.fsencode(path), version, len(body))
                key = run("INSERT INTO search_parts VALUES (NULL, ?, ?, ?)", note).lastrowid
                run("INSERT INTO search_texts VALUES (?, ?, ?)", (key, names, body))
                run(
                    "INSERT INTO search_words (rowid, names, body) VALUES (?, ?, ?)",
                    (key, plainer(names), plainer(body)),
                )

    def _remove(self, path: str) -> None:
        run = self._database.execute
        query = "SELECT id, names, body FROM search_parts JOIN search_texts USING (id) WHERE path=?"
        for key, names, body in run(query, (os.fsencode(path),)).fetchall():
            run(
                "INSERT INTO search_words (search_words, rowid, names, body) "
                "VALUES ('delete', ?, ?, ?)",
                (key, plainer(names), plainer(body)),
            )
            run("DELETE FROM search_texts WHERE id = ?", (key,))
            run("DELETE FROM search_parts WHERE id = ?", (key,))

    def totals(self) -> tuple[int, float]:
        """The number of parts, and their mean length."""
        query = "SELECT count(*), avg(size) FROM search_parts"
        count, mean = self._database.execute(query).fetchone()
        return count, mean or 1.0

    def count(self, match: str) -> int:
        return self._one("SELECT count(*) FROM search_words(?)", match)

    def stems(self, start: str) -> list[str]:
        """The indexed stems that begin like this."""
        query = "SELECT term FROM search_stems WHERE term >= ? AND term <= ?"
        return [stem for (stem,) in self._database.execute(query, (start, f"{start}\U0010ffff"))]

    def best(self, match: str, title_weight: float) -> list[tuple[int, str]]:
        """The key and path of each part that matches, by BM25."""
        query = (
            "SELECT id, path FROM search_words(?) AS words CROSS JOIN search_parts "
            "ON id = words.rowid ORDER BY bm25(search_words, ?, 1), path, id"
        )
        rows = self._database.execute(query, (match, title_weight))
        return [(key, os.fsdecode(path)) for key, path in rows]

    def key(self, path: str) -> int:
        return self._one("SELECT min(id) FROM search_parts WHERE path = ?", os.fsencode(path))

    def texts(self, key: int) -> tuple[str, str]:
        query = "SELECT names, body FROM search_texts WHERE id = ?"
        for names, body in self._database.execute(query, (key,)).fetchall():
            return names, body
        raise sqlite3.DatabaseError("the search index is damaged")

    def places(self, match: str, keys: Iterable[int]) -> dict[int, tuple[list[int], list[int]]]:
        """For each of these parts that matches: where in its names, and where in its body."""
        marked = ", ".join(f"highlight(search_words, {column}, ?2, '')" for column in (0, 1))
        listed = ",".join(map(str, keys))
        query = f"SELECT rowid, {marked} FROM search_words(?1) WHERE +rowid IN ({listed})"
        rows = self._database.execute(query, (match, _MARK))
        return {key: (_offsets(names), _offsets(body)) for key, names, body in rows}

    def _one(self, query: str, *values: object) -> int:
        value: int = self._database.execute(query, values).fetchone()[0]
        return value
