"""File names that are safe on every platform and linkable in Obsidian, and dates in them."""

import datetime
import re
import unicodedata
from collections.abc import Iterator
from itertools import count

from vaultkit.errors import VaultkitError

# Leaves room for a date and a suffix under eCryptfs's 143 bytes and Windows's short paths.
MAX_SLUG_BYTES = 80
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./]?)(\d\d)\2(\d\d)(?!\d)")


def slugify(title: str, fallback: str = "note") -> str:
    """Lower-case letters, marks and digits of any script, joined by hyphens."""
    text = unicodedata.normalize("NFC", title.lower()).replace("'", "").replace("’", "")
    kept = "".join(c if _belongs_in_a_word(c) else " " for c in text)
    slug = "-".join(kept.split()).encode()[:MAX_SLUG_BYTES].decode(errors="ignore")
    return unicodedata.normalize("NFC", slug.strip("-")) or fallback


def _belongs_in_a_word(character: str) -> bool:
    # Variation selectors are marks too, but only dress the emoji that was just dropped.
    return unicodedata.category(character)[0] in "LMN" and not "\ufe00" <= character <= "\ufe0f"


def numbered(path: str) -> Iterator[str]:
    """`a.md`, `a-2.md`, `a-3.md` and so on."""
    yield path
    stem, dot, extension = path.rpartition(".")
    if not dot or "/" in extension:
        stem, dot, extension = path, "", ""
    ending = "-handoff" if stem.endswith("-handoff") and "-codex-" in stem else ""  # Codex's mark
    for number in count(2):
        yield f"{stem.removesuffix(ending)}-{number}{ending}{dot}{extension}"


def stem_of(path: str) -> str:
    name = path.rpartition("/")[2]
    return name[:-3] if name.lower().endswith(".md") else name


def date_in(text: str) -> datetime.date | None:
    """The first real year-month-day in a name or a line."""
    for match in _DATE.finditer(text):
        try:
            return datetime.date(int(match[1]), int(match[3]), int(match[4]))
        except ValueError:
            continue
    return None


def parse_date(value: datetime.date | str, option: str) -> datetime.date:
    """A date that the user gave. Day-first and month-first forms are ambiguous, so refused."""
    if isinstance(value, datetime.date):
        return datetime.date(value.year, value.month, value.day)
    match = re.fullmatch(r"((?:19|20)\d\d)[-/.](\d\d?)[-/.](\d\d?)", value.strip())
    try:
        return datetime.date(*map(int, match.groups() if match else (0, 0, 0)))
    except ValueError as error:
        raise VaultkitError(
            "bad-date",
            f"{option} {value!r} is not a date that exists.",
            f"Write it as YYYY-MM-DD, such as {datetime.date.today()}.",
        ) from error
