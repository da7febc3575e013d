"""The corrections to the text of notes, and how each is applied to a file's bytes."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vaultkit.audit import drift, stale
from vaultkit.audit.standing import StandingNotes
from vaultkit.masking.replies import masked
from vaultkit.memory.entry_lines import entry_line, lines_of, with_line
from vaultkit.memory.fact import fact_fields
from vaultkit.memory.index import INDEX_NAME
from vaultkit.notes.names import stem_of
from vaultkit.notes.properties import split_frontmatter
from vaultkit.results.audit import Finding, Fixed
from vaultkit.staleness import prose
from vaultkit.text import decode, encode, one_line, readable, shortened, split_lines

_MAX_HOOK = 150
_STRUCK = r"~~.+?~~"
# A longer path that merely starts or ends with the old one is another path.
_PATH_STARTS = r"(?<![\w./\\~-])"
_PATH_ENDS = r"(?![\w/\\-]|\.\w)"


class Mend(NamedTuple):
    """One correction. Without a `line`, `new` is a line to add at the end of the note."""

    answers: Finding
    path: str  # the note to change, as findings give it
    line: int | None
    old: str
    new: str
    spared: str = _STRUCK  # a pattern for the parts of the line that stay as they are


def renamed_paths(standing: StandingNotes) -> Iterator[Mend]:
    for verdict in stale.every_mention(standing).found:
        for mend in _replacing(stale.as_finding(standing, verdict)):
            yield mend._replace(spared=prose.STRUCK.pattern)  # nothing was proved of those parts


def foreign_homes(standing: StandingNotes) -> Iterator[Mend]:
    for item in drift.every_mention(standing):
        yield from _replacing(item)


def missing_entries(
    standing: StandingNotes, findings: Iterable[Finding], others: list[Mend]
) -> Iterator[Mend]:
    """Give each unindexed fact a line in MEMORY.md, made of its own name and description.

    It is taken from the fact as the `others` leave it, so that it repeats nothing that they mend.
    """
    for item in findings:
        if item.code == "memory-unindexed" and (fact := standing.fact_at(item.path or "")):
            memory, name = fact
            own = [mend for mend in others if mend.path == standing.label_of(memory, name)]
            text = decode(apply(memory.texts[name].encode(errors="replace"), own)[0])
            fields = fact_fields(text)
            opening = split_frontmatter(text)[1].strip().partition("\n")[0]
            gist = masked(fields.get("description") or opening.lstrip("# "))
            hook = shortened(one_line(gist), _MAX_HOOK)
            line = entry_line(fields.get("name") or stem_of(name), name, hook).rstrip(" —")
            # An entry for a fact that this agent lacks would be a dead one in its own index.
            index = standing.label_of(memory, INDEX_NAME)
            if name in memory.loaded or INDEX_NAME not in memory.loaded:
                yield Mend(item, index, None, "", line)


def apply(data: bytes, mends: list[Mend]) -> tuple[bytes, list[tuple[Mend, Fixed]]]:
    """Return a file's new bytes, and each mend that changed something with its account."""
    lines = split_lines(decode(data))
    done = []
    for mend in mends:
        if mend.line and mend.line <= len(lines):
            line = _replaced(lines[mend.line - 1], mend)
            if line != lines[mend.line - 1]:
                lines[mend.line - 1] = line
                done.append((mend, _account(mend, mend.line)))
    data = encode("".join(lines), like=data)
    for mend in mends:
        if mend.line is None:
            data = with_line(data, mend.new)
            done.append((mend, _account(mend, len(lines_of(data)))))
    return data, done


def _replacing(item: Finding) -> Iterator[Mend]:
    if item.path and item.target and item.replacement:
        yield Mend(item, item.path, item.line, item.target, item.replacement)


def _account(mend: Mend, line: int) -> Fixed:
    return Fixed(mend.answers.code, mend.path, line, mend.old, mend.new)


def _replaced(line: str, mend: Mend) -> str:
    """Replace each whole `old` that is not spared. Bytes that are not UTF-8 are kept."""
    old, new = mend.old, mend.new
    if line != readable(line) and not new.isascii():
        return line  # the note is in another encoding, in which `new` cannot be written
    pattern = re.escape(old)
    if not old.endswith(("]]", ")")):
        pattern = _PATH_STARTS + pattern + _PATH_ENDS
    # `readable` keeps each character in its place, so its columns are the line's.
    for match in reversed(list(re.finditer(rf"{mend.spared}|(?P<old>{pattern})", readable(line)))):
        if match["old"]:
            line = line[: match.start()] + new + line[match.end() :]
    return line
