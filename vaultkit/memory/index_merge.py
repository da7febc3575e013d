"""MEMORY.md is merged by line and never regenerated, so every machine's entries and prose stay."""

import re
from collections import defaultdict
from collections.abc import Callable
from urllib.parse import quote

from vaultkit.memory.index import entries
from vaultkit.notes.merge import merge_lines
from vaultkit.text import decode, encode, newline_of, one_line, readable, split_lines


def merge_index(
    base: bytes | None, mirror: bytes, source: bytes, is_mirrored: Callable[[str], bool]
) -> bytes:
    """Apply the source's changes since `base`. No entry goes while its fact is mirrored."""
    if _lines(mirror) == _lines(source):
        return mirror
    merged = source
    if base is not None or not set(_lines(mirror)) <= set(_lines(source)):
        merged = merge_lines(base or b"", mirror, source, "keep-both") or mirror
    for donor in (mirror, source):
        if not set(_lines(donor)) <= set(_lines(merged)):
            merged = _with_entries_of(donor, merged, is_mirrored)
    return merged


def without_entries(index: bytes, is_gone: Callable[[str], bool]) -> bytes:
    """Drop the list items and rows that name only facts that are gone. Prose stays."""
    lines = split_lines(decode(index))
    gone = {number for number, names in _entry_lines(index).items() if all(map(is_gone, names))}
    kept = (
        x for n, x in enumerate(lines) if n not in gone or x.lstrip()[:1] not in "-*+|[123456789"
    )
    return encode("".join(kept), like=index)


def entry_line(title: str, name: str, hook: str) -> str:
    """Claude Code's own form. The text is escaped, so that it adds no link."""
    label, hook = (re.sub(r"[\\\[\]<`]", r"\\\g<0>", one_line(text)) for text in (title, hook))
    return f"- [{label}]({re.sub(r'[ ()%]', lambda m: quote(m[0]), name)}) — {hook}"


def with_line(index: bytes, line: str) -> bytes:
    text = decode(index)
    newline = newline_of(text)
    return encode(text + newline * (text[-1:] not in "\r\n") + line + newline, like=index)


def _lines(data: bytes) -> list[str]:
    return [line.rstrip("\r\n") for line in split_lines(decode(data))]


def _entry_lines(index: bytes) -> dict[int, set[str]]:
    found = defaultdict(set)
    for entry in entries(decode(index)):
        is_file = entry.target.lower().endswith(".md")
        found[entry.line - 1].add(entry.target if is_file else f"{entry.target}.md")
    return found


def _with_entries_of(donor: bytes, merged: bytes, is_mirrored: Callable[[str], bool]) -> bytes:
    """Put back the donor's lines for facts with no entry left, each after its old neighbour."""
    listed = set().union(*_entry_lines(merged).values())
    wanted = {
        n for n, names in _entry_lines(donor).items() if any(map(is_mirrored, names - listed))
    }
    if not wanted:
        return merged
    text = decode(merged)
    newline = newline_of(text)
    lines = split_lines(text + newline * (text[-1:] not in "\r\n"))
    places = {line.rstrip("\r\n"): number for number, line in enumerate(lines) if line.strip()}
    place, added = len(lines), defaultdict(list)
    for number, line in enumerate(_lines(donor)):
        if number in wanted:
            added[place].append(readable(line) + newline)
        elif line in places:
            place = places[line] + 1
    rebuilt = (x for number, line in enumerate([*lines, ""]) for x in (*added[number], line))
    return encode("".join(rebuilt), like=merged)
