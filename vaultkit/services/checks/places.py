"""Settles where each finding's words stand in its file, as that is on the disk now.

A rule that knows its columns gives them. The others give the column 0, or only the finding's line,
and the words are found here.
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
from vaultkit.services.checks.prose import SENTENCE_END
from vaultkit.services.checks.scope import CheckScope

_OF_A_LINK = ("broken-link", "broken-anchor", "ambiguous-link", "memory-dead-entry")
_OF_A_LINE = ("over-budget", "bad-frontmatter", "conflict-markers")
# The end of a line inside a paragraph.
_WRAPPED = r"(?<=\S) *\n(?![ \t]*(?:[-*+>#|\n]|```|\d+[.)] |[\w-]+: |$))[ \t]*"
_AROUND = 300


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
            found = set(filter(note.shows, note.find(item)))
        if item.code in codes_about_words():
            found = {at for at in found if not scope.verification.is_past(item.path, at)}
        places = tuple(sorted(found)) or None
        if note and places and item.code == "false-claim":
            item = replace(item, around=note.around(places[0]))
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
        if item.places is not None:
            for words in item.places:
                yield from [words] if words.column else self._on_line(item.code, words)
        elif item.line and item.code in (*_OF_A_LINK, *_OF_A_LINE):
            yield from self._on_line(item.code, Words(item.line, 0, item.target or ""))

    def around(self, words: Words) -> tuple[str, str] | None:
        """Return the rest of the words' sentence, unless the note holds a secret."""
        if self._shown is not None:
            return None
        text = "\n".join(self._lines)
        text = re.sub(r"(?m)^(#{1,6} .*)\n", "\\1\r", text)  # no heading goes on in the next line
        start = sum(len(line) + 1 for line in self._lines[: words.line - 1]) + words.column - 1
        end = start + len(words.text)
        # The words' own first and last characters show whether a line or a sentence goes on.
        before = _unwrapped(text[max(start - _AROUND, 0) : start + 1])[:-1]
        after = _unwrapped(text[end - 1 : end + _AROUND]).partition("\n")[0]
        stop = SENTENCE_END.search(after)
        before = SENTENCE_END.split(before.rpartition("\n")[2])[-1]
        return before.lstrip(), after[1 : stop.end() if stop else None].rstrip()

    def _on_line(self, code: str, words: Words) -> Iterator[Words]:
        """Find a link to the words, or else the words themselves, or take the whole line."""
        number, line = words.line, "".join(self._lines[words.line - 1 : words.line])
        if code in _OF_A_LINE:
            yield Words(number, len(line) - len(line.lstrip()) + 1, line.strip())
            return
        links = self._links.get(number, ()) if code in _OF_A_LINK else ()
        own = [re.escape(link.text) for link in links if words.text in _targets(link)]
        for pattern in own or [whole_path(words.text)]:
            yield from (Words(number, m.start() + 1, m[0]) for m in re.finditer(pattern, line))

    @cached_property
    def _links(self) -> dict[int, list[Link]]:
        by_line: dict[int, list[Link]] = {}
        for link in scan_links(self._text):
            by_line.setdefault(link.line, []).append(link)
        return by_line


def _unwrapped(text: str) -> str:
    return re.sub(_WRAPPED, " ", text).replace("\r", "\n")


def _targets(link: Link) -> tuple[str, ...]:
    return link.target, link.target.removeprefix("./"), f"{link.target}#{link.subpath}"


def _lines(text: str) -> list[str]:
    return [line.rstrip("\r\n") for line in split_lines(text)]
