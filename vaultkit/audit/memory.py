"""Memory that an agent is not told of, is wrongly told of, or should no longer believe."""

import datetime
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from vaultkit.admission.claims import relative_dates
from vaultkit.audit.cleared import Cleared, cleared_texts
from vaultkit.audit.coverage import dead_entries, unindexed
from vaultkit.audit.current import Note, answers, instruction_files, label, mirrors, read_memory
from vaultkit.audit.finding import Finding, finding
from vaultkit.context import Context
from vaultkit.gitsync.draft import Draft
from vaultkit.memory.claude import expand
from vaultkit.memory.fact import expiry_of, fact_fields
from vaultkit.memory.index import INDEX_NAME, MAX_BYTES, MAX_LINES, entries, past_budget
from vaultkit.memory.locate import memory_folder
from vaultkit.memory.record import SourceRecord, read_records
from vaultkit.notes.names import date_in
from vaultkit.text import plural, shortened, split_lines

CODES = frozenset(
    {"memory-unindexed", "memory-dead-entry", "over-budget", "expired", "relative-date"}
)
_MAX_NAMED = 50
_PRUNE = ("prune", "--expired", "--reason", "Past its expiry date")


@dataclass(frozen=True)
class _Memory:
    """One source: what the mirror holds, and what this machine's agent loads."""

    context: Context
    source: str
    mirror: str
    mirrored: dict[str, str]
    folder: Path | None
    loaded: dict[str, str]

    @cached_property
    def records(self) -> dict[str, SourceRecord]:
        return read_records(Draft(self.context.root)).of_source(self.source)

    def path(self, name: str) -> str:
        """The mirror's copy, unless the agent's differs."""
        if self.folder and self.loaded.get(name) not in (None, self.mirrored.get(name)):
            return label(self.context, self.folder / name)
        return f"{self.mirror}/{name}"


def find(context: Context) -> list[Finding]:
    instructions = instruction_files(context)
    told = "\n".join(note.text for note in instructions)
    found = list(_long_instructions(instructions))
    folders = answers(lambda source: memory_folder(expand(source)), context.settings.sources)
    with cleared_texts(context.root, "relative dates") as cleared:
        for source, (mirror, mirrored) in mirrors(context).items():
            folder = folders.get(source)
            loaded = read_memory(folder) if folder else {}
            memory = _Memory(context, source, mirror, mirrored, folder, loaded)
            found += (*_unindexed(memory, told), *_dead(memory))
            found += (*_over_budget(memory), *_dated(memory, cleared))
    return list(dict.fromkeys(found))


def _unindexed(memory: _Memory, told: str) -> Iterator[Finding]:
    has_more = not memory.mirrored.keys() <= memory.loaded.keys()
    in_mirror = unindexed(memory.mirrored, told) if has_more else []
    only_mirrored = (name for name in in_mirror if name not in memory.loaded)
    for name in (*unindexed(memory.loaded, told), *only_mirrored):
        fields = fact_fields(memory.loaded.get(name, memory.mirrored.get(name, "")))
        yield finding(
            "memory-unindexed",
            memory.path(name),
            f"{name} is not in {INDEX_NAME}, so no agent is told of it.",
            f"Add `- [{fields.get('name') or name[:-3]}]({name.replace(' ', '%20')}) — …` to "
            f"{memory.path(INDEX_NAME)}, or prune the fact.",
        )


def _dead(memory: _Memory) -> Iterator[Finding]:
    elsewhere = (expand(memory.source), memory.context.root)
    seen = {entry.target for entry in entries(memory.loaded.get(INDEX_NAME, ""))}
    differs = memory.mirrored.get(INDEX_NAME) != memory.loaded.get(INDEX_NAME)
    in_mirror = dead_entries(memory.mirrored, *elsewhere) if differs else []
    if in_mirror:  # a fact that another machine withholds is there, and its entry is right
        seen.update(*(record.withheld for record in memory.records.values()))
    dead = [(memory.path(INDEX_NAME), e) for e in dead_entries(memory.loaded, *elsewhere)]
    dead += [(f"{memory.mirror}/{INDEX_NAME}", e) for e in in_mirror if e.target not in seen]
    for path, entry in dead:
        yield finding(
            "memory-dead-entry",
            path,
            f"{INDEX_NAME} lists {entry.target}, which is not in the memory folder.",
            _dead_entry_fix(memory, entry.target),
            line=entry.line,
            target=entry.target,
        )


def _dead_entry_fix(memory: _Memory, name: str) -> str:
    if name not in memory.mirrored:
        return "Correct the file name, or remove the entry."
    own = memory.records.get(memory.context.machine.name)
    if own and name in own.released:  # `restore` skips what was deleted on purpose
        return f"Remove the entry, or copy the fact back from {memory.mirror}/{name}."
    return "Run `vaultkit restore`, or remove the entry."


def _over_budget(memory: _Memory) -> Iterator[Finding]:
    text = memory.loaded.get(INDEX_NAME, memory.mirrored.get(INDEX_NAME, ""))
    line = past_budget(text)
    if line is None:
        return
    listed = entries(text)
    kept = {entry.target for entry in listed if entry.line < line}
    lost = list(dict.fromkeys(entry.target for entry in listed if entry.target not in kept))
    more = f" and {len(lost) - _MAX_NAMED:,} more" if len(lost) > _MAX_NAMED else ""
    named = f" These entries fall off: {', '.join(lost[:_MAX_NAMED])}{more}." if lost else ""
    yield finding(
        "over-budget",
        memory.path(INDEX_NAME),
        f"An agent loads {MAX_LINES} lines or {MAX_BYTES // 1000} KB of {INDEX_NAME}, so nothing "
        f"from line {line} on.{named}",
        "Move detail from the index into facts, and prune the facts that no longer matter.",
        line=line,
    )


def _long_instructions(instructions: list[Note]) -> Iterator[Finding]:
    for note in instructions:
        if (count := len(split_lines(note.text.rstrip()))) > MAX_LINES:
            yield finding(
                "over-budget",
                note.path,
                f"It has {count:,} lines. Every session pays for them, and agents follow "
                f"instructions less well past {MAX_LINES}.",
                "Move what only some tasks need into linked files or skills.",
                line=MAX_LINES + 1,
            )


def _dated(memory: _Memory, cleared: Cleared) -> Iterator[Finding]:
    today = datetime.date.today()
    for name, text in {**memory.mirrored, **memory.loaded}.items():
        fields = fact_fields(text)
        spelling, expiry = expiry_of(fields)
        if expiry is None and any(map(str.isdigit, spelling)):
            yield finding(
                "expired",
                memory.path(name),
                f"It may have expired: “{shortened(spelling, 40)}” is not a year, month and day.",
                "Write `expires` as YYYY-MM-DD.",
            )
        elif expiry and expiry < today:
            yield finding(
                "expired",
                memory.path(name),
                f"It expired on {expiry}, {plural((today - expiry).days, 'day')} ago.",
                f"Run `vaultkit {shlex.join(_PRUNE)}`, or give it a later `expires`.",
                command=_PRUNE,
            )
        key = cleared.key(text)
        if date_in(name) or cleared.has(key):  # a dated name says which day "today" was
            continue
        written = date_in(fields.get("date") or fields.get("modified", ""))
        hits = relative_dates(text, written or today)
        if not hits:
            cleared.add(key)
        for hit in {hit.phrase.lower(): hit for hit in reversed(hits)}.values():
            yield finding(
                "relative-date",
                memory.path(name),
                f"“{hit.phrase}” means another day each time that it is read.",
                f"Write the date: {hit.suggestion}, if this was written on {written}."
                if written
                else "Write the date that was meant.",
                line=hit.line,
                target=hit.phrase,
            )
