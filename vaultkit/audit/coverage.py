"""Holds `MEMORY.md` against the facts beside it, reading it as loosely as an agent does."""

import posixpath
import re
import unicodedata
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from vaultkit.audit.reading import answers
from vaultkit.files import typed_path
from vaultkit.memory.fact import fact_fields
from vaultkit.memory.index import INDEX_NAME, Mention, entries
from vaultkit.notes.names import stem_of
from vaultkit.text import split_lines

_NOT_A_FACT = re.compile(
    r"(?i)(?:^|/)(?:(?:memory|readme|claude|agents|license|changelog)\.md$|_?archived?/|_?template)"
)
_INDEX_NAME = re.compile(r"(?i)(?:^|[_-])(?:index|readme|archive|hub|moc)(?:$|[_-])|(?-i:^MEMORY)")
_FACT_NAME = re.compile(r"(?:user|feedback|project|reference)[_-]")
_WORD = re.compile(r"[\w*./-]+")
_STEM_GLOB = re.compile(r"`(\w[\w-]{0,80}[-_]\*)`")
_RANGE = re.compile(r"`([a-z]{1,20})(\d{1,3})[\w*-]{0,40}` ?(?:…|\.{2,3}|–|to) ?`\1(\d{1,3})")
_HEADING = re.compile(r"#{1,6} |[^-*+|\s].*:\**\s*$|\*\*.*\*\*:?\s*$")
_FOLDER = re.compile(r"[\w.~-]{1,100}(?:/[\w.-]{0,100}){1,10}")
_WRAPPED = re.compile(r"\s++(?![-*+|>]|\d+[.)])")
_BULLET = re.compile(r"[\s>|*_`+-]*(?:\d+[.)] )?(?:\[\[)?")


def unindexed(notes: Mapping[str, str], instructions: str) -> list[str]:
    """Return the facts that neither the index nor the agent's instruction files name."""
    # Claude Code writes an index when there is none. One with NULs is encrypted or unread.
    if INDEX_NAME not in notes or "\0" in notes[INDEX_NAME]:
        return []
    names = _names(notes)
    told: set[str] = set()
    patterns: set[str] = set()
    lists = [INDEX_NAME]  # and each note that is told of, which may be a second index
    for index in lists:
        if len(told | {INDEX_NAME}) == len(notes):
            break
        if index != INDEX_NAME and not _is_a_list(index, notes[index]):
            continue
        folder, text = posixpath.dirname(index), notes[index]
        # A stem, a folder or a glob tells an agent of a fact as well as a link does.
        words = {_key(word.strip("*.")) for word in _WORD.findall(text) if re.search("[_/-]", word)}
        patterns |= {f"{word}*" for word in words if word.endswith("/") and word != "/"}
        patterns |= {word for word in words if word.endswith("*.md") and word.count("*") == 1}
        patterns.update(map(_key, _STEM_GLOB.findall(text)))
        for stem, low, high in _RANGE.findall(text):  # `p6-*`…`p16-*`
            patterns |= {f"{stem}{n}[!0-9]*" for n in range(int(low), int(high) + 1)}
        for target in (*(entry.target for entry in entries(text)), *words):
            for name in _resolve(names, folder, target) - told:
                told.add(name)
                if name != INDEX_NAME:
                    lists.append(name)
    return [
        name
        for name in notes
        if name not in told
        and not _NOT_A_FACT.search(name)
        and name.rpartition("/")[2] not in instructions
        and not _has_own_index(name, notes)
        and not any(fnmatchcase(_key(name), pattern) for pattern in patterns)
    ]


def dead_entries(notes: Mapping[str, str], project: Path, vault: Path | None) -> list[Mention]:
    """Return the entries that lead nowhere. One may also mean a file in the project or vault."""
    text = notes.get(INDEX_NAME, "")
    names, lines = _names(notes), split_lines(text)
    folders = {posixpath.dirname(name) for name in notes} | {""}
    dead: dict[str, Mention] = {}
    for entry in entries(text):
        if (
            posixpath.dirname(entry.target) in folders
            and not _resolve(names, "", entry.target)
            and _promises_a_fact(entry, lines[entry.line - 1])
        ):
            dead.setdefault(entry.target, entry)
    tops = [project, vault] if vault else [project]
    places = [top / target for top in tops for target in dead]
    for target, entry in dead.items():
        places += (project / folder / target for folder in _folders_named_above(lines, entry.line))
    outside = answers(Path.exists, places)
    found = {_key(path.name) for path, exists in outside.items() if exists}
    if vault and any(not target.lower().endswith(".md") for target in dead):
        found |= answers(_note_names, [vault]).get(vault, set())
    return [entry for target, entry in dead.items() if _key(target) not in found]


def _folders_named_above(lines: list[str], number: int) -> list[Path]:
    """Return the folders that an entry's heading names, as "Promoted to .claude/rules/" does."""
    heading = next((line for line in reversed(lines[: number - 1]) if _HEADING.match(line)), "")
    return [typed_path(folder) for folder in _FOLDER.findall(heading)]


def _note_names(vault: Path) -> set[str]:
    return {_key(path.stem) for glob in ("*.md", "[!.]*/**/*.md") for path in vault.glob(glob)}


def _promises_a_fact(entry: Mention, line: str) -> bool:
    """Say whether a mention lists a fact. Prose names all kinds of files, and unwritten notes."""
    if _NOT_A_FACT.search(entry.target) or "~~" in line:
        return False
    if entry.is_link and entry.target.lower().endswith(".md"):
        return True
    bullet = _BULLET.match(line)
    leads = line.startswith(entry.target, bullet.end() if bullet else 0)
    if entry.is_link:
        return leads and "[[" in line
    is_listed = leads and entry.target.islower() and not _WRAPPED.match(line)
    return is_listed or bool(_FACT_NAME.match(entry.target))


def _names(notes: Mapping[str, str]) -> dict[str, set[str]]:
    """Map each note by its path, its file name, its stem and its `name:`."""
    names: dict[str, set[str]] = {}
    for path, text in notes.items():
        stem = stem_of(path)
        for name in (path, path[:-3], stem, f"{stem}.md", fact_fields(text).get("name", stem)):
            names.setdefault(_key(name), set()).add(path)
    return names


def _resolve(names: Mapping[str, set[str]], folder: str, target: str) -> set[str]:
    # An index may give the path that the folder has in the project, or in the home folder.
    spellings = (posixpath.join(folder, target), target, target.rpartition("memory/")[2])
    return next((names[key] for key in map(_key, spellings) if key in names), set())


def _is_a_list(name: str, text: str) -> bool:
    """Say whether a note is a second index, to which the first one points."""
    if _INDEX_NAME.search(stem_of(name)):
        return True
    if text.count(".md") + text.count("[[") < 3:
        return False
    listing = {entry.line for entry in entries(text)}
    return len(listing) >= max(3, sum(bool(line.strip()) for line in split_lines(text)) / 3)


def _has_own_index(name: str, notes: Mapping[str, str]) -> bool:
    """Say whether a note is in the mirror of a project that is no longer a source."""
    top, slash, _ = name.partition("/")
    return bool(slash) and f"{top}/{INDEX_NAME}" in notes


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
