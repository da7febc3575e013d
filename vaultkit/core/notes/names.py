"""File names that are safe on every platform and linkable in Obsidian."""

import unicodedata
from collections.abc import Iterator
from itertools import count

# Leaves room for a date and a suffix under eCryptfs's 143 bytes and Windows's short paths.
MAX_SLUG_BYTES = 80


class _WordCharacters(dict[int, str]):
    """A table for `str.translate` that turns all but letters, marks and digits into spaces."""

    def __missing__(self, code: int) -> str:
        # Variation selectors are marks too, but only dress the emoji that was just dropped.
        is_kept = unicodedata.category(chr(code))[0] in "LMN" and not 0xFE00 <= code <= 0xFE0F
        return self.setdefault(code, chr(code) if is_kept else " ")


_SPACE_UNLESS_IN_A_WORD = _WordCharacters()


def slugify(title: str, fallback: str = "note") -> str:
    """Keep a title's letters, marks and digits, of any script, as lower-case hyphenated words."""
    text = unicodedata.normalize("NFC", title.lower()).replace("'", "").replace("’", "")
    kept = text.translate(_SPACE_UNLESS_IN_A_WORD)
    slug = "-".join(kept.split()).encode()[:MAX_SLUG_BYTES].decode(errors="ignore")
    return unicodedata.normalize("NFC", slug.strip("-")) or fallback


def numbered(path: str) -> Iterator[str]:
    """Yield `a.md`, `a-2.md`, `a-3.md` and so on."""
    yield path
    stem, dot, extension = path.rpartition(".")
    if not dot or "/" in extension:
        stem, dot, extension = path, "", ""
    ending = ""
    if stem.endswith("-handoff") and "-codex-" in stem:
        ending = "-handoff"  # Codex's handoffs are known by this ending, so it stays last
    for number in count(2):
        yield f"{stem.removesuffix(ending)}-{number}{ending}{dot}{extension}"


def stem_of(path: str) -> str:
    """Return a file's name, without `.md` if it has that."""
    name = path.rpartition("/")[2]
    return name[:-3] if name.lower().endswith(".md") else name
