"""Finds the lines in which a session note or a handoff says that an approach was given up."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.text import one_line

_GIVEN_UP = (
    r"ruled out|dead ends?|(?:did|does)(?: not|n['’]t) (?:work|help)|gave up on"
    r"|(?:^|we |i )abandoned|decided against|do not (?:retry|try)"
)
_IN_A_LINE = re.compile(rf"(?i)\b(?:{_GIVEN_UP}|tried(?=.{{1,200}}\b(?:but|fail)))\b")
_IN_A_HEADING = re.compile(
    rf"(?i)\b(?:{_GIVEN_UP}|what failed|abandoned|failed (?:attempt|approach)|rejected)"
)
# A longer heading that mentions a dead end is usually about something else as well.
_MAX_HEADING_WORDS = 7
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+")
_CLAUSE_END = re.compile(r"[,;:(—]|\.\s|\s-\s|\b(?:because|since|but|as|for)\b")
_FENCED = re.compile(r"(?ms)^\s*(```|~~~).*?^\s*\1")


class DeadEnd(NamedTuple):
    """`subject` is the part of the text that names the approach."""

    text: str
    subject: str


def dead_ends(body: str) -> Iterator[DeadEnd]:
    is_section = False
    for block in _blocks(_FENCED.sub("", body)):
        if block.startswith("#"):
            is_short = len(block.split()) <= _MAX_HEADING_WORDS
            is_section = is_short and bool(_IN_A_HEADING.search(block))
        elif is_section:
            yield _dead_end(block)
        else:
            sentences = re.split(r"(?<=[.!?])\s+", block)
            yield from (_dead_end(each) for each in sentences if _IN_A_LINE.search(each))


def _dead_end(text: str) -> DeadEnd:
    clauses = _CLAUSE_END.split(_IN_A_LINE.sub("", text))
    return DeadEnd(text, next((clause for clause in clauses if re.search(r"\w", clause)), ""))


def _blocks(body: str) -> list[str]:
    """Return each heading, list item and paragraph on one line."""
    blocks = [""]
    for line in body.splitlines():
        if not line.strip() or line.startswith("#") or blocks[-1].startswith("#"):
            blocks.append("")
        if item := _ITEM.match(line):
            blocks.append(line[item.end() :])
        else:
            blocks[-1] += f"{line} "
    return [one_line(block) for block in blocks if block.strip()]
