"""Joins what two writers inserted at one place, so that each line stays under its own heading."""

import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from vaultkit.core.base.dates import written_date

LINK = re.compile(r"\[\[[^\]|#]*|\]\([^)]*")
HEADING = re.compile(r"(#{1,6})[ \t]|(\*\*|__)[^*_]+\2:?\s*$")
_BULLET = re.compile(r"[ \t>]*(?:[-*+]|\d+[.)])[ \t]")
# Below the six levels of headings come a bold line, and then text by its indent.
_BOLD_LEVEL = 7
_TEXT_LEVEL = 8
_MAX_DEPTH = 20


@dataclass
class _Block:
    """A heading, bullet or paragraph, with the blank lines before it and what stands under it."""

    gap: list[str]
    head: list[str]
    body: list[str] = field(default_factory=list)

    @property
    def day(self) -> str:
        """Return an entry's date, or else the heading's, which may name only the month."""
        lines = [*filter(LINK.search, self.head + self.body), *self.head]
        return str(next(filter(None, map(written_date, lines)), ""))


def join_insertions(mine: list[str], other: list[str], above: str, newest_first: bool) -> list[str]:
    """Join the lines that each side inserted. `above` is the last line of text before them."""
    if _is_within(other, mine) or _is_within(mine, other):
        return max(mine, other, key=len)
    if mine[0] and other[0] and not (mine[-1] or other[-1]):
        # Each ends in the blank line that parts it from the next, so the two need one as well.
        turned = _joined(["", *mine[:-1]], ["", *other[:-1]], above, newest_first)
        return [*turned[1:], turned[0]]
    return _joined(mine, other, above, newest_first)


def _is_within(part: list[str], whole: list[str]) -> bool:
    remaining = iter(whole)
    return all(line in remaining for line in part)


def _joined(
    mine: list[str], other: list[str], above: str, newest_first: bool, depth: int = 0
) -> list[str]:
    if depth > _MAX_DEPTH or not (mine and other):
        return other + mine
    starts = (side[1:] and not side[0] and _BULLET.match(side[1]) for side in (mine, other))
    if HEADING.match(above) and all(starts):  # one list, with one blank line under its heading
        return ["", *_joined(mine[1:], other[1:], above, newest_first, depth + 1)]
    (ours, our_gap), (theirs, their_gap) = _blocks(mine), _blocks(other)
    by_head = {tuple(block.head): block for block in ours}
    for block in theirs:
        if twin := by_head.get(tuple(block.head)):
            twin.body = _joined(twin.body, block.body, twin.head[0], newest_first, depth + 1)
    lines: list[str] = []
    our_heads = [tuple(block.head) for block in ours]
    their_heads = [tuple(block.head) for block in theirs]
    stretches = SequenceMatcher(None, our_heads, their_heads).get_opcodes()
    for _, start, end, their_start, their_end in stretches:
        extra = [
            block for block in theirs[their_start:their_end] if tuple(block.head) not in by_head
        ]
        for block in _in_order(ours[start:end], extra, newest_first):
            lines += block.gap + block.head + block.body
    return lines + max(our_gap, their_gap, key=len)


def _in_order(ours: list[_Block], theirs: list[_Block], newest_first: bool) -> list[_Block]:
    both = theirs + ours
    if not (ours and theirs):
        return both
    if all(block.day for block in both):
        both.sort(key=lambda block: block.day, reverse=newest_first)
    # What belongs under the heading above must come before any new heading.
    return sorted(both, key=lambda block: -_level(block.head[0]))


def _blocks(lines: list[str]) -> tuple[list[_Block], list[str]]:
    """Return the outermost blocks, and the blank lines after the last."""
    blocks: list[_Block] = []
    gap: list[str] = []
    for line in lines:
        if not line.strip():
            gap.append(line)
            continue
        last = blocks[-1] if blocks else None
        if last and _level(line) > _level(last.head[0]):
            last.body += [*gap, line]
        elif last and not (gap or last.body) and _is_prose(line) and _is_prose(last.head[0]):
            last.head.append(line)
        else:
            blocks.append(_Block(gap, [line]))
        gap = []
    return blocks, gap


def _level(line: str) -> int:
    if heading := HEADING.match(line):
        return len(heading[1]) if heading[1] else _BOLD_LEVEL
    return _TEXT_LEVEL + len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())


def _is_prose(line: str) -> bool:
    return not (HEADING.match(line) or _BULLET.match(line) or LINK.search(line))
