"""Reads a possible secret out of its line, without the quotes, markup and punctuation around it."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

MAX_VALUE = 200
_MAX_LOOK_BACK = 500
# In these scripts the sentence goes on after a value with no space.
UNSPACED = r"\u0e00-\u0e7f\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"
_QUOTED = re.compile(
    r"""(?:\*\*|[N(]|<code>)?\\?"""
    r"""(?:(["'`])(?:\1\1)?(?P<a>(?:\\.|[^\n\\]){0,200}?)\\?\1(?![A-Za-z0-9])"""
    r"""|[“‘«„「](?P<b>[^\n]{1,200}?)[”’»“」])"""
)
_BARE = re.compile(rf"""(?:\*\*|<code>|["'`]{{1,3}})?([^\s{UNSPACED}]{{1,{MAX_VALUE}}})""")
# The next pair of a connection string or address, or a closing tag.
_NEXT_FIELD = re.compile(r"[;&,][A-Za-z_]{2,30}=|;[A-Z][a-z]+$|</|<br|<!--")
_OPENERS = {")": "(", "]": "[", "}": "{"}
_NO_MORE_WORDS = re.compile(r"""["'`*]{0,3}[ \t]{0,40}(?:[\n<|]|\Z)""")


class Tie(IntEnum):
    """How firmly the layout says that a value belongs to a label."""

    NEARBY = 1  # Use X as the password
    LATER = 2  # The password that we use is X
    NEXT = 3  # with password X
    STATED = 4  # Password: X
    LITERAL = 5  # password = "X"


class Candidate(NamedTuple):
    """A value without its quotes or markup, where it starts, and its tie to the label."""

    offset: int
    value: str
    tie: Tie


def value_at(text: str, start: int, tie: Tie, quoted: Tie | None = None) -> Iterator[Candidate]:
    """Yield the value that starts here, if any. In quotes its tie is `quoted`, if that is given."""
    if match := _QUOTED.match(text, start):
        part = "b" if match["b"] else "a"
        yield Candidate(match.start(part), match[part], quoted or tie)
    elif match := _BARE.match(text, start):
        before = text[line_start(text, start) : match.start(1)]
        yield Candidate(match.start(1), _trimmed(match[1], before), tie)


def is_alone(text: str, found: Candidate) -> bool:
    """Say whether the value ends its line, cell or element."""
    return bool(_NO_MORE_WORDS.match(text, found.offset + len(found.value)))


def line_start(text: str, offset: int) -> int:
    """Return where the line of `offset` starts, but no further back than a fixed limit."""
    earliest = max(0, offset - _MAX_LOOK_BACK)
    return max(earliest, text.rfind("\n", earliest, offset) + 1)


def _trimmed(value: str, before: str) -> str:
    """Cut off what belongs to the line around a value, whose start is `before`.

    A password may hold any symbol, so a quote or bracket ends it only if the line opened one.
    """
    value = _NEXT_FIELD.split(value, 1)[0]
    for mark in ('"', "'", "`", "**"):
        if mark in value and before.count(mark) % 2:
            value = re.split(rf"\\?{re.escape(mark)}(?![A-Za-z0-9])", value, maxsplit=1)[0]
    if before.lstrip().startswith("|"):
        value = re.split(r"(?<!\\)\|", value, maxsplit=1)[0]
    closers = [end for end, start in _OPENERS.items() if before.count(start) > before.count(end)]
    if value.endswith((".", ",", ";", ":")) and not value.endswith("..."):
        value = value[:-1]
    inside = value.rstrip("".join(closers))
    return inside if inside == value else inside.removesuffix(".")
