"""MEMORY.md is merged by line and never regenerated, so every machine's entries and prose stay."""

from collections import defaultdict
from collections.abc import Collection

from vaultkit.graph.resolve import fold
from vaultkit.memory.entry_lines import entry_lines, lines_of, listed, with_last_line_ended
from vaultkit.notes.merge import merge_lines
from vaultkit.text import decode, encode, newline_of, split_lines


def merge_index(
    base: bytes | None,
    mirror: bytes,
    agents: bytes,
    mirrored: Collection[str],
    pruned: Collection[str] = (),
) -> bytes | None:
    """Apply the agent's changes since `base`. No entry goes while its fact is `mirrored`.

    Returns None when either file is not text.
    """
    ours, theirs = lines_of(mirror), lines_of(agents)
    if ours == theirs or (base == agents and set(theirs) <= set(ours)):
        return mirror
    if b"\0" in mirror + agents and "\0" in decode(mirror) + decode(agents):
        if base == agents:
            return mirror
        return agents if base == mirror else None
    if base != mirror:
        base, agents = base and _spelled_like(mirror, base), _spelled_like(mirror, agents)
        theirs = lines_of(agents)
    facts = set(map(fold, mirrored))
    if base is not None and _was_overwritten(base, mirror, facts - set(map(fold, pruned))):
        base = None
    if base is None and set(ours) <= set(theirs):
        return agents
    merged = merge_lines(base or b"", mirror, agents, "keep-both")
    for donor in (mirror, agents):
        if merged is not None and not set(lines_of(donor)) <= set(lines_of(merged)):
            merged = _with_entries_of(donor, merged, facts)
    return merged


def _spelled_like(mirror: bytes, index: bytes) -> bytes:
    """Respell the lines that differ from the mirror's only in trailing spaces."""
    spellings = {line.rstrip(): line for line in lines_of(mirror)}
    old = lines_of(index)
    new = [spellings.get(line.rstrip(), line) for line in old]
    newline = newline_of(decode(index))
    return index if new == old else encode("".join(line + newline for line in new), like=mirror)


def _was_overwritten(base: bytes, mirror: bytes, facts: set[str]) -> bool:
    """Say whether a script has copied its own index over the mirror's.

    No merge drops a mirrored fact's entry, so that is the sign. The prose that went with the entry
    was then not deleted by anyone.
    """
    if set(lines_of(base)) <= set(lines_of(mirror)):
        return False
    return bool((listed(base) - listed(mirror)) & facts)


def _with_entries_of(donor: bytes, merged: bytes, facts: set[str]) -> bytes:
    """Put back the donor's lines for facts with no entry left, each after its old neighbour."""
    unlisted = facts - listed(merged)
    wanted = {number for number, names in entry_lines(donor).items() if unlisted & set(names)}
    text = decode(merged)
    newline = newline_of(text)
    lines = split_lines(with_last_line_ended(text))
    places = {line.rstrip("\r\n"): number for number, line in enumerate(lines) if line.strip()}
    place, added = len(lines), defaultdict(list)
    for number, line in enumerate(lines_of(donor)):
        if line in places:
            place = places[line] + 1
        elif not line.strip() and place < len(lines) and not lines[place].strip():
            place += 1
        elif number in wanted:
            added[place].append(line + newline)
    if not added:
        return merged
    rebuilt = (x for number, line in enumerate([*lines, ""]) for x in (*added[number], line))
    return encode("".join(rebuilt), like=merged)
