"""Headings and block ids, and whether a link's subpath names one."""

import re
import unicodedata
from bisect import bisect
from functools import lru_cache

_HEADING = re.compile(r"\n {0,3}+(?:#(#{0,5}+)[ \t]([^\n]*+)|(=++|--++)[ \t]*+(?=\n|\Z))")
_BLOCK = re.compile(r"\^(?:[A-Za-z0-9-]++(?=[ \t]*+(?:\n|\Z))|(?<=\[\^)[^\s\[\]]++\](?=:))")
_PUNCTUATION = re.compile(r"""[!"#$%&()*+,.:;<=>?@^`{|}~/\[\]\\]""")


def anchors_of(prose: str) -> list[str]:
    """`## Heading`, `^block` and `[^footnote]` entries. Headings are in the note's order."""
    found = []
    for match in _HEADING.finditer(prose):
        if not match[3]:
            found.append(f"#{match[1]} {match[2].strip()}")
        elif above := prose[prose.rfind("\n", 0, match.start()) + 1 : match.start()].strip("\0 \t"):
            found.append(f"{'#' if match[3][0] == '=' else '##'} {above.lstrip('# ')}")
    if "^" in prose:
        found += (f"[{mark}" if mark[-1] == "]" else mark for mark in _BLOCK.findall(prose))
    return found


def heading_text(entry: str) -> str:
    text = entry.partition(" ")[2]
    bare = text.rstrip("#")
    return bare.rstrip() if bare.endswith(" ") else text


class Anchors:
    def __init__(self, entries: list[str]) -> None:
        self._marks = {entry.lower() for entry in entries if entry[0] != "#"}
        self._headings: dict[tuple[str, int], list[int]] = {}
        for position, entry in enumerate(entries):
            if entry[0] == "#":
                self._headings.setdefault((_plain(entry), entry.index(" ")), []).append(position)
        self._known: dict[str, bool] = {}

    def has(self, subpath: str) -> bool:
        if subpath not in self._known:
            self._known[subpath] = self._find(subpath.strip())
        return self._known[subpath]

    def _find(self, subpath: str) -> bool:
        if subpath.startswith(("^", "[^")):
            return subpath.lower() in self._marks
        position, depth = -1, 0
        for segment in filter(None, subpath.split("#")):
            words = _plain(segment)
            found = [
                (alike[bisect(alike, position)], level)
                for level in range(depth + 1, 7)
                if (alike := self._headings.get((words, level))) and alike[-1] > position
            ]
            if not found:
                return False
            position, depth = min(found)
        return True


@lru_cache(4096)  # notes from one template share their headings
def _plain(heading: str) -> str:
    return " ".join(_PUNCTUATION.sub(" ", unicodedata.normalize("NFC", heading)).lower().split())
