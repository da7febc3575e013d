"""Which lines of `MEMORY.md` are entries, as against prose that mentions a fact; adding and
removing them. Names are compared without regard to letter case."""

import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import quote, unquote

from vaultkit.graph.resolve import fold
from vaultkit.memory.index import Entry, entries
from vaultkit.notes.names import stem_of
from vaultkit.text import decode, encode, newline_of, one_line, readable, split_lines

_MAX_LINE = 2_000  # how a line begins settles what it is
_ITEM = re.compile(r"[\s>]*+(?:[-*+]\s|\d++[.)]\s|(?=\|))(?:\[[ xX]\]\s)?")
_LINK = re.compile(r"\[\[[^\[\]]++\]\]|\[(?:[^\[\]\\]|\\.)*+\]\([^()]*+\)")
_DRESSING = " \t*_`"
_OPENS = re.compile(r"(?:[:|—–→(：]| -|\.md`?,)$")
_CLOSES = re.compile(r"$|\.$|[-:|—–→(),：]")


def entry_lines(index: bytes) -> dict[int, list[str]]:
    """The folded names that each entry lists, its own subject first. Lines count from 0."""
    lines = lines_of(index)
    mentions = defaultdict(list)
    for entry in entries("\n".join(lines)):
        mentions[entry.line - 1].append(entry)
    found = {n: _subjects(lines[n][:_MAX_LINE], named) for n, named in mentions.items()}
    return {number: names for number, names in found.items() if names}


def listed(index: bytes) -> set[str]:
    return {name for names in entry_lines(index).values() for name in names}


def without_entries(index: bytes, gone: Iterable[str]) -> bytes:
    """Prose stays, and so does a line that is also another fact's only entry."""
    names = set(map(fold, gone))
    if not _may_name(index, names):
        return index
    found = entry_lines(index)
    doomed = {number for number, subjects in found.items() if subjects[0] in names}
    spared = names.union(*(subjects for n, subjects in found.items() if n not in doomed))
    doomed = {number for number in doomed if spared.issuperset(found[number])}
    lines = split_lines(decode(index))
    return encode("".join(x for n, x in enumerate(lines) if n not in doomed), like=index)


def removed_lines(index: bytes, gone: Iterable[str]) -> list[str]:
    """The lines that `without_entries` takes out."""
    kept = set(lines_of(without_entries(index, gone)))
    return [readable(line) for line in lines_of(index) if line not in kept]


def entry_line(title: str, name: str, hook: str) -> str:
    """Claude Code's own form. The text is escaped, so that it adds no link."""
    label, hook = (re.sub(r"[\\\[\]<`]", r"\\\g<0>", one_line(text)) for text in (title, hook))
    return f"- [{label}]({re.sub(r'[ ()%#]', lambda m: quote(m[0]), name)}) — {hook}"


def with_entry(index: bytes, name: str, earlier: Iterable[bytes] = ()) -> bytes:
    """List a fact that is back from a prune, with its line from an earlier index if one has it."""
    if fold(name) in listed(index):
        return index
    lines = (
        lines_of(old)[number]
        for old in earlier
        for number, names in entry_lines(old).items()
        if names[0] == fold(name)
    )
    made = entry_line(stem_of(name), name, "changed on one machine while another pruned it")
    return with_line(index, readable(next(lines, made)))


def with_line(index: bytes, line: str) -> bytes:
    text = decode(index)
    newline = newline_of(text)
    return encode(text + newline * (text[-1:] not in "\r\n") + line + newline, like=index)


def lines_of(data: bytes) -> list[str]:
    return [line.rstrip("\r\n") for line in split_lines(decode(data))]


def _may_name(index: bytes, names: set[str]) -> bool:
    """Spares each sync the parsing of an index that has long been rid of its pruned facts."""
    text = fold(unquote(decode(index))) if names else ""
    return any(name.removesuffix(".md") in text for name in names)


def _subjects(line: str, mentions: list[Entry]) -> list[str]:
    item = _ITEM.match(line)
    text = line[item.end() if item else 0 :]
    bare = [e.target for e in mentions if not e.is_link and _stands_apart(e.target, text, item)]
    leading = [name for name in bare if text.lstrip(f"{_DRESSING}|./").startswith(name)]
    links = [e.target for e in mentions if e.is_link] if bare or _is_listing(text, item) else []
    names = map(fold, dict.fromkeys([*leading, *links, *bare]))
    return [name if name.endswith(".md") else f"{name}.md" for name in names]


def _stands_apart(name: str, text: str, item: re.Match[str] | None) -> bool:
    """`deploy.md — how` and `- Deploys: deploy.md` list a file. `Read deploy.md first` does not."""
    before, _, after = text.partition(name)
    before = before.removesuffix("./").rstrip(_DRESSING)
    opens = not before or (item and _OPENS.search(before))
    return bool(opens and _CLOSES.match(after.lstrip(_DRESSING)))


def _is_listing(text: str, item: re.Match[str] | None) -> bool:
    """A link lists a fact unless it is part of a sentence."""
    link = _LINK.search(text)
    if link is None:
        return bool(item)
    before, after = text[: link.start()].rstrip(), text[link.end() :]
    if item:
        return not (before[-1:].isalnum() and after.lstrip(" ,")[:1].isalnum())
    return not before.strip(_DRESSING) and bool(_CLOSES.match(after.lstrip(_DRESSING)))
