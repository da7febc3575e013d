"""Three-way merge by whole lines, for lists that several writers add to.

Git's own merge stops when an edit merely touches an insertion, and `merge=union` then repeats
the edited line. Here only two different changes to one existing line conflict.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal

from vaultkit.notes.names import date_in
from vaultkit.text import decode, encode, newline_of, split_lines

# What to do when both sides changed one line. "keep-edit" settles only edit against deletion.
OnClash = Literal["refuse", "keep-edit", "keep-both"]
_MOST_PAIRS_COMPARED = 2_500
_LINK = re.compile(r"\[\[[^\]|#]*|\]\([^)]*")


class _Line(str):
    """A line that compares without its end, and remembers the end if it came from `ours`."""

    end: str = ""


@dataclass
class _Changes:
    edited: dict[int, str | None] = field(default_factory=dict)  # None: deleted
    inserted: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    kept: dict[int, str] = field(default_factory=dict)


def merge_lines(
    base: bytes, ours: bytes, theirs: bytes, on_clash: OnClash = "refuse"
) -> bytes | None:
    """Bring their changes into our file, in our encoding and line ends. None on a conflict."""
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    texts = [decode(data) for data in (base, ours, theirs)]
    if any("\0" in text for text in texts):
        return None
    old = _lines(texts[0])
    mine, other = _changes(old, _lines(texts[1], ends=True)), _changes(old, _lines(texts[2]))
    _drop_repeats(mine, other)
    newest_first = _is_newest_first(old)
    merged: list[str] = []
    for number in range(len(old) + 1):
        if number in mine.inserted or number in other.inserted:
            merged += _both(mine.inserted[number], other.inserted[number], newest_first)
        if number < len(old):
            versions = _versions(old[number], number, mine, other, on_clash)
            if versions is None:
                return None
            merged += versions
    return _joined(merged, texts[1] or texts[2], like=ours or theirs)


def _lines(text: str, ends: bool = False) -> list[str]:
    lines: list[str] = []
    for whole in split_lines(text):
        line = _Line(whole.rstrip("\r\n"))
        line.end = whole[len(line) :] if ends else ""
        lines.append(line)
    return lines


def _joined(lines: list[str], model: str, like: bytes) -> bytes | None:
    newline = newline_of(model)
    text = "".join(line + (getattr(line, "end", "") or newline) for line in lines)
    if lines and lines[-1] and model and model[-1] not in "\r\n":
        text = text.rstrip("\r\n")
    try:
        return encode(text, like)
    except UnicodeError:
        return None


def _opcodes(old: list[str], new: list[str]) -> list[tuple[str, int, int, int, int]]:
    # Trimming the common ends keeps the usual small edit linear.
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    middle = SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_opcodes()
    return [
        ("equal", 0, head, 0, head),
        *((tag, a + head, b + head, c + head, d + head) for tag, a, b, c, d in middle),
        ("equal", old_end, len(old), new_end, len(new)),
    ]


def _changes(old: list[str], new: list[str]) -> _Changes:
    changes = _Changes()
    for tag, start, end, new_start, new_end in _opcodes(old, new):
        if tag == "equal":
            changes.kept.update(zip(range(start, end), new[new_start:new_end], strict=True))
        else:
            _pair(changes, start, old[start:end], new[new_start:new_end])
    _slide_down(changes)
    return changes


def _slide_down(changes: _Changes) -> None:
    """A paragraph can be said to come before or after a blank line. Both sides must say alike."""
    for number in sorted(changes.inserted):
        lines = changes.inserted.pop(number, [])
        while lines and lines[0] == "" and changes.kept.get(number) == "":
            lines.append(changes.kept[number])
            changes.kept[number] = lines.pop(0)
            number += 1
            lines += changes.inserted.pop(number, [])
        changes.inserted[number] = lines


def _pair(changes: _Changes, start: int, old: list[str], new: list[str]) -> None:
    """Tell a replaced run's edited lines from the insertions and deletions beside them."""
    if 1 < len(old) * len(new) <= _MOST_PAIRS_COMPARED:
        from rapidfuzz.fuzz import ratio

        score, i, j = max(
            (ratio(a[:500], b[:500]), i, j) for i, a in enumerate(old) for j, b in enumerate(new)
        )
        if score > 60:
            _pair(changes, start, old[:i], new[:j])
            _pair(changes, start + i, old[i : i + 1], new[j : j + 1])
            _pair(changes, start + i + 1, old[i + 1 :], new[j + 1 :])
            return
    for offset, line in enumerate(old):
        if offset < len(new) and new[offset] == line:
            changes.kept[start + offset] = new[offset]
        else:
            changes.edited[start + offset] = new[offset] if offset < len(new) else None
    if len(new) > len(old):
        changes.inserted[start + len(old)] += new[len(old) :]


def _versions(
    line: str, number: int, mine: _Changes, other: _Changes, on_clash: OnClash
) -> list[str] | None:
    edits = [side.edited[number] for side in (mine, other) if number in side.edited]
    if not edits:
        return [mine.kept[number]]
    survivors = list(dict.fromkeys(edit for edit in edits if edit is not None))
    if len(set(edits)) == 1 or on_clash == "keep-both":
        return survivors
    # Both removed an entry, and one added another entry in its place.
    links = [_LINK.search(text) for text in (line, survivors[0])]
    is_other_entry = links[0] and links[1] and links[0][0] != links[1][0]
    return (
        survivors if len(survivors) == 1 and (is_other_entry or on_clash == "keep-edit") else None
    )


def _drop_repeats(mine: _Changes, other: _Changes) -> None:
    """An entry that both sides added, in different places, is one entry."""
    ours = Counter(line for lines in mine.inserted.values() for line in lines)
    ours.update(line for n, line in mine.edited.items() if line and other.edited.get(n) != line)
    stretches = _new_lines_by_stretch(mine)
    for number, lines in other.inserted.items():
        here, near = set(mine.inserted.get(number, ())), stretches.get(number, ())
        repeats = {x for x in lines if ours[x] and (x in near or _LINK.search(x))} - here
        lines[:] = [line for line in lines if line not in repeats]


def _new_lines_by_stretch(changes: _Changes) -> dict[int, set[str | None]]:
    """Within a run of replaced lines, a diff cannot tell just where a new one went."""
    stretches: dict[int, set[str | None]] = {}
    for number in sorted(changes.edited):
        lines = stretches[number + 1] = stretches.setdefault(number, set())
        lines.add(changes.edited[number])
        lines.update(*(changes.inserted.get(n, ()) for n in (number, number + 1)))
    return stretches


def _both(mine: list[str], other: list[str], newest_first: bool) -> list[str]:
    """Both sides' insertions at one place, with the lines that they share only once."""
    merged: list[str] = []
    ours = set(filter(_LINK.search, mine))
    for tag, start, end, other_start, other_end in _opcodes(mine, other):
        extra = [] if tag == "equal" else [x for x in other[other_start:other_end] if x not in ours]
        merged += _in_date_order(mine[start:end], extra, newest_first)
    return merged


def _in_date_order(mine: list[str], other: list[str], newest_first: bool) -> list[str]:
    both = other + mine
    if mine and other and all(map(date_in, both)):
        return sorted(both, key=lambda line: str(date_in(line)), reverse=newest_first)
    return both


def _is_newest_first(lines: list[str]) -> bool:
    days = [day for day in map(date_in, lines[:2000]) if day]
    return sum((a > b) - (a < b) for a, b in pairwise(days)) > 0
