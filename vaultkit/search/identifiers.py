"""Lets search see what SQLite's tokenizer cannot: the words in `getUser`, and the `#` in `C#`.

Each gets a token that starts with a letter which ordinary text does not use. So the "git" in
"GitHub" is another word than "git", and can count for less.
"""

import re
import string
from collections.abc import Iterator

from vaultkit.search.english import STOP_WORDS

_MARK = "\u01c2"
# A longer run is a hash or encoded data.
_MAX_CHARS = 60
_WORD_CHARS = string.ascii_letters + string.digits
_WORD = re.compile("[A-Za-z0-9]*")
# The patterns that scan whole notes start with a set of characters, which is many times faster.
_HUMP = re.compile("[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")
_LEADING_SYMBOL = re.compile(r"""[-.$@#](?<![^\s`'"(\[*].)-?[A-Za-z0-9]+""")
_TRAILING_SYMBOL = re.compile(r"[#+](?<=[A-Za-z].)\+?(?![\w#+])")
_PIECE = re.compile("[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_SYMBOL_NAMES = {"#": "hash", "+": "plus", "-": "dash", ".": "dot", "$": "dollar", "@": "at"}
_SPELLED_OUT = str.maketrans({sign: f"{_MARK}{name}" for sign, name in _SYMBOL_NAMES.items()})


def extra_tokens(text: str) -> list[tuple[int, str]]:
    """Return the offset of each identifier in a text, with the tokens that it adds to the index."""
    found = list(symbol_tokens(text))
    end = 0
    for hump in _HUMP.finditer(text):
        if hump.start() >= end and (rest := _WORD.match(text, hump.start())):
            start, end = _word_start(text, hump.start()), rest.end()
            if end - start <= _MAX_CHARS:
                words = [word for word in pieces_of(text[start:end]) if is_telling(word)]
                found.append((start, " ".join(map(piece_token, words))))
    return found


def symbol_tokens(text: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and the token of each word such as `.env`, `--force`, `#7` or `C++`."""
    spans = [match.span() for match in _LEADING_SYMBOL.finditer(text)]
    for match in _TRAILING_SYMBOL.finditer(text):
        spans.append((_word_start(text, match.start()), match.end()))
    for start, end in spans:
        yield start, _MARK + text[start:end].lower().translate(_SPELLED_OUT)


def pieces_of(word: str) -> list[str]:
    """Return the words in `parseHTTPHeader`, in lower case. A plain word has none."""
    if not word.isascii() or not _HUMP.search(word):
        return []
    return [piece.lower() for piece in _PIECE.findall(word)]


def piece_token(word: str) -> str:
    """Return the token that a word has when it stands inside an identifier."""
    return _MARK + word


def is_telling(word: str) -> bool:
    """Say whether a word is worth finding inside identifiers."""
    return len(word) > 1 and word.isascii() and word.isalpha() and word not in STOP_WORDS


def _word_start(text: str, inside: int) -> int:
    earliest = max(inside - _MAX_CHARS, 0)
    return earliest + len(text[earliest:inside].rstrip(_WORD_CHARS))
