"""Turns text into the tokens that are indexed and asked for: plain words, and parts of identifiers.

SQLite's tokenizer sees neither the words in `getUser` nor the `#` in `C#`. Each gets an extra token
that starts with a letter which ordinary text does not use. So the "git" in "GitHub" is another word
than "git", and can count for less.
"""

import re
import string
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from vaultkit.services.search.english import STOP_WORDS

# Scripts that put no space between words: Thai, Lao, Burmese, Khmer, Japanese, Chinese. Korean
# joins its particles to the word. Each character is a token, and a question asks for pairs.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\U00020000-\U0003ffff"
)
GAP = "\x1f"  # divides tokens, and is never shown
_CONTROL = re.compile("[\0\x01\x1f\ufe00-\ufe0f]")
# Marks that writers may leave out. Those of other scripts, such as Indic vowel signs, Thai tones
# and the voicing of kana, tell one word from another.
_OPTIONAL_MARKS = (
    "\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f"  # accents and stress marks
    "\u0483-\u0487"  # Cyrillic
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\ufb1e"  # Hebrew
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed"  # Arabic
    "\u08d3-\u08e1\u08e3-\u08ff"  # Arabic, extended
    "\u0711\u0730-\u074a\u0816-\u082d\u0859-\u085b"  # Syriac, Samaritan and Mandaic
)
# SQLite takes accents off Latin letters alone, and leaves these.
_PLAIN_LETTERS = str.maketrans(
    dict(zip("ёЁѐѝøØłŁđĐıİ\u0622\u0623\u0625\u0671", "еееиoollddii" + "\u0627" * 4, strict=True))
    | {"ß": "ss", "æ": "ae", "Æ": "ae", "œ": "oe", "Œ": "oe"}
)
_ACCENTED = f"[{''.join(map(chr, _PLAIN_LETTERS))}]"
_ACCENTED_GREEK = "[\u0386\u0388-\u0390\u03aa-\u03b0\u03ca-\u03ce\u1f00-\u1ffc]"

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


def normalized(text: str) -> str:
    """Give composed, full-width and ligature letters one spelling."""
    return _CONTROL.sub(" ", unicodedata.normalize("NFKC", text))


def without_accents(text: str) -> str:
    """Drop optional marks and simplify letters. The text keeps its number of tokens."""
    if text.isascii():
        return text
    text = re.sub(_ACCENTED_GREEK, lambda letter: unicodedata.normalize("NFD", letter[0])[0], text)
    text = re.sub(rf"[{_OPTIONAL_MARKS}](?<=[^\W_].)[{_OPTIONAL_MARKS}]*", "", text)
    return text.translate(_PLAIN_LETTERS) if re.search(_ACCENTED, text) else text


def spaced(text: str) -> str:
    """Normalize a text, and make a token of each character in a script that has no spaces."""
    text = normalized(text)
    if text.isascii():
        return text
    return re.sub(f"[{_UNSPACED}]+", lambda run: f"{GAP}{GAP.join(run[0])}{GAP}", text)


def words_in(text: str) -> Iterator[str]:
    """Yield the runs of letters, marks and digits, cut where a script without spaces begins."""
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text)
    for run in kept.split():
        yield from ("".join(part) for _, part in groupby(run, is_unspaced))


def is_unspaced(text: str) -> bool:
    return not text.isascii() and bool(re.match(f"[{_UNSPACED}]", text))


def extra_tokens(text: str) -> list[tuple[int, str]]:
    """Return the offset of each identifier in a text, with the tokens that it adds to the index."""
    found = list(symbol_tokens(text))
    end = 0
    for hump in _HUMP.finditer(text):
        if hump.start() >= end and (rest := _WORD.match(text, hump.start())):
            start, end = _word_start(text, hump.start()), rest.end()
            if end - start <= _MAX_CHARS:
                words = [word for word in pieces_of(text[start:end]) if is_content_word(word)]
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


def is_content_word(word: str) -> bool:
    """Say whether a word is worth finding inside identifiers."""
    return len(word) > 1 and word.isascii() and word.isalpha() and word not in STOP_WORDS


def _word_start(text: str, inside: int) -> int:
    earliest = max(inside - _MAX_CHARS, 0)
    return earliest + len(text[earliest:inside].rstrip(_WORD_CHARS))
