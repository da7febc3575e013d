"""Settles where each finding's words stand in its file, as that is on the disk now.

A rule that knows its columns gives them. The others give a line, in which the words are found here.
"""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from vaultkit.core.base.results.checks import Finding, Words
from vaultkit.core.base.text import split_lines
from vaultkit.core.notes.links import Link, scan_links
from vaultkit.core.secrets.masker import masked
from vaultkit.services.checks.finding import codes_about_words
from vaultkit.services.checks.loaded import read_texts
from vaultkit.services.checks.path_spots import whole_path
from vaultkit.services.checks.scope import CheckScope

_OF_A_LINK = ("broken-link", "broken-anchor", "ambiguous-link", "memory-dead-entry")
_OF_A_TARGET = ("dead-import", "relative-date", "memory-dead-entry")
_OF_A_LINE = ("over-budget", "bad-frontmatter", "conflict-markers")
_PLACED_HERE = {*_OF_A_LINK, *_OF_A_TARGET, *_OF_A_LINE}


def placed(
    scope: CheckScope, findings: Sequence[Finding], loaded: Container[str]
) -> Iterator[Finding]:
    """Yield each finding with its places. `loaded` has the notes that an agent loads."""
    standing = scope.standing
    wanted = {x.path for x in findings if x.path and (x.places or (x.line and x.path in loaded))}
    files = {path: standing.file_at(path) for path in wanted}
    texts = read_texts(files.values())
    shown = masked(texts, standing.context.root if standing.context else None)
    notes = {path: _Note(texts[file], shown[file]) for path, file in files.items() if file in texts}
    for item in findings:
        found: set[Words] = set()
        if note := notes.get(item.path or ""):
            given = item.places or (note.find(item) if item.code in _PLACED_HERE else ())
            found = set(filter(note.shows, given))
        if item.code in codes_about_words():
            found = {at for at in found if not scope.verification.is_past(item.path, at)}
        places = tuple(sorted(found)) or None
        yield item if places == item.places else replace(item, places=places)


class _Note:
    def __init__(self, text: str, shown: str) -> None:
        """`shown` is the text with its secrets masked."""
        self._text = text
        self._lines = _lines(text)
        self._shown = None if shown == text else "\n".join(_lines(shown))

    def shows(self, words: Words) -> bool:
        """Say whether the words still stand there, and hold no part of a secret."""
        own = "\n".join(self._lines[words.line - 1 : words.line + words.text.count("\n")])
        is_there = bool(words.text) and own.startswith(words.text, words.column - 1)
        return is_there and (self._shown is None or words.text in self._shown)

    def find(self, item: Finding) -> Iterator[Words]:
        """Look on a finding's line for its link, or else its target, or take the whole line."""
        number, target = item.line or 0, item.target or ""
        if not 0 < number <= len(self._lines):
            return
        line = self._lines[number - 1]
        if item.code in _OF_A_LINE:
            yield Words(number, len(line) - len(line.lstrip()) + 1, line.strip())
            return
        links = self._links.get(number, ()) if item.code in _OF_A_LINK else ()
        patterns = [re.escape(link.text) for link in links if target in _targets(link)]
        if not patterns and item.code in _OF_A_TARGET:
            patterns = [whole_path(target)]
        for pattern in patterns:
            yield from (Words(number, m.start() + 1, m[0]) for m in re.finditer(pattern, line))

    @cached_property
    def _links(self) -> dict[int, list[Link]]:
        by_line: dict[int, list[Link]] = {}
        for link in scan_links(self._text):
            by_line.setdefault(link.line, []).append(link)
        return by_line


def _targets(link: Link) -> tuple[str, ...]:
    return link.target, link.target.removeprefix("./")


def _lines(text: str) -> list[str]:
    return [line.rstrip("\r\n") for line in split_lines(text)]
