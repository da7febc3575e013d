"""Gives a JSON text a new value, and keeps the bytes of every part that stays the same.

`json.dumps` would respell the user's numbers, escapes and layout, and drop repeated keys.
"""

import json
import re
from typing import Any, NamedTuple

from vaultkit.text import newline_of

_GAP = re.compile(r"[ \t\r\n,:]*")
_INDENT = re.compile(r"[\r\n]([ \t]+)\S")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | None  # None in a list
    value: Any
    start: int
    value_start: int
    end: int


class _Style(NamedTuple):
    newline: str
    step: str


def rewritten(text: str, value: object) -> str:
    """Make a valid JSON text hold `value`. New members go at the end of their object or list."""
    indent = _INDENT.search(text)
    style = _Style(newline_of(text), indent[1] if indent else "  ")
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    return text[:start] + _patched(text[start:end], json.loads(text), value, "", style) + text[end:]


def _patched(text: str, old: Any, new: Any, margin: str, style: _Style) -> str:
    if json.dumps(old) == json.dumps(new):  # `==` takes 1 for true, and NaN for a change
        return text
    if not (old and new and type(old) is type(new) and isinstance(new, dict | list)):
        return _written(new, margin, style)
    members = _members(text)
    opening, closing = text[1 : members[0].start], text[members[-1].end : -1]
    is_spread = bool(opening.strip(" \t"))
    if is_spread:
        inner, comma = re.split(r"[\r\n]", opening)[-1], f",{opening}"
    else:
        inner, comma = margin, ", "
    kept, added = _matched(members, new)
    pieces: list[str] = []
    for index, value in kept.items():
        member = members[index]
        if pieces:
            pieces.append(text[members[index - 1].end : member.start])
        pieces.append(text[member.start : member.value_start])
        part = text[member.value_start : member.end]
        pieces.append(_patched(part, member.value, value, inner, style))
    for key, value in added:
        if pieces:
            pieces.append(comma)
        if key is not None:
            pieces.append(f"{json.dumps(key)}: ")
        pieces.append(_written(value, inner, style) if is_spread else json.dumps(value))
    return text[0] + opening + "".join(pieces) + closing + text[-1]


def _matched(
    members: list[_Member], new: Any
) -> tuple[dict[int, Any], list[tuple[str | None, Any]]]:
    """Return the new value of each member that stays, by position, and the members to add."""
    if isinstance(new, dict):
        last = {member.key: index for index, member in enumerate(members)}
        kept = {
            index: new[member.key] if last[member.key] == index else member.value
            for index, member in enumerate(members)
            if member.key in new
        }
        return kept, [(key, value) for key, value in new.items() if key not in last]
    kept = {}
    for index, member in enumerate(members):
        wanted = new[len(kept) :]
        can_skip = len(members) - index > len(wanted)
        if wanted and (member.value == wanted[0] or not can_skip):
            kept[index] = wanted[0]
    return kept, [(None, value) for value in new[len(kept) :]]


def _members(text: str) -> list[_Member]:
    def token(after: int) -> int:
        gap = _GAP.match(text, after)
        return gap.end() if gap else after

    members, start = [], token(1)
    while start < len(text) - 1:
        key, value_start = None, start
        if text[0] == "{":
            key, key_end = _DECODER.raw_decode(text, start)
            value_start = token(key_end)
        value, end = _DECODER.raw_decode(text, value_start)
        members.append(_Member(key, value, start, value_start, end))
        start = token(end)
    return members


def _written(value: object, margin: str, style: _Style) -> str:
    return json.dumps(value, indent=style.step).replace("\n", style.newline + margin)
