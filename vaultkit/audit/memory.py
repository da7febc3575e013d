"""Memory that an agent is not told of, is wrongly told of, or should no longer believe."""

import datetime
from collections.abc import Iterator

from vaultkit.admission.claims import relative_dates
from vaultkit.audit.coverage import dead_entries, unindexed
from vaultkit.audit.finding import finding, run_text
from vaultkit.audit.standing import ProjectMemory, StandingNotes
from vaultkit.audit.survey import Survey
from vaultkit.cache import Cache, digest_of
from vaultkit.memory.entry_lines import entry_line, with_last_line_ended
from vaultkit.memory.fact import expiry_of, fact_fields, split_fact
from vaultkit.memory.index import INDEX_NAME, MAX_LINES, entries, past_budget
from vaultkit.notes.names import date_in, stem_of
from vaultkit.results.audit import Finding
from vaultkit.staleness.loaded import INSTRUCTION_NAMES
from vaultkit.text import one_line, plural, shortened, some, split_lines

_MAX_NAMED = 50
_MAX_HOOK = 150
_PRUNE = ("prune", "--expired", "--reason", "Past its expiry date")


def find(survey: Survey) -> list[Finding]:
    return find_in(survey.standing)


def find_in(standing: StandingNotes) -> list[Finding]:
    told = "\n".join(note.text for note in standing.instructions)
    found = list(_long_instructions(standing))
    cache_name = f"relative-dates-{digest_of(standing.cache_name).hex()}"
    with Cache(standing.cache_root, cache_name) as skipped:
        for memory in standing.memories:
            found += _unindexed(standing, memory, told)
            found += _dead_entries(standing, memory)
            found += _over_budget(standing, memory)
            for name, text in memory.texts.items():
                path = standing.label_of(memory, name)
                found += expired(path, text)
                if not date_in(name):  # a dated name says which day "today" was
                    found += _relative_dates(path, text, skipped)
        skipped.drop_unused()
    return list(dict.fromkeys(found))


def expired(path: str, text: str) -> Iterator[Finding]:
    """Report a fact whose `expires` day has passed, or cannot be read."""
    today = datetime.date.today()
    spelling, expiry = expiry_of(fact_fields(text))
    if expiry is None and any(map(str.isdigit, spelling)):
        yield finding(
            "expired",
            path,
            f"It may have expired: “{shortened(spelling, 40)}” is not a year, month and day.",
            "Write `expires` as YYYY-MM-DD.",
        )
    elif expiry and expiry < today:
        yield finding(
            "expired",
            path,
            f"It expired on {expiry}, {plural((today - expiry).days, 'day')} ago.",
            f"Run {run_text(*_PRUNE)}, or give it a later `expires`.",
            command=_PRUNE,
        )


def index_entry(name: str, text: str) -> str:
    """Return a fact's line for MEMORY.md, made of its own name and description."""
    fields = fact_fields(text)
    opening = split_fact(text)[1].strip().partition("\n")[0]
    hook = shortened(one_line(fields.get("description") or opening.lstrip("# ")), _MAX_HOOK)
    return entry_line(fields.get("name") or stem_of(name), name, hook).rstrip(" —")


def loads_entry(index: str, line: str) -> bool:
    """Say whether an agent would load a line that is added to the end of MEMORY.md."""
    return past_budget(with_last_line_ended(index) + line) is None


def _unindexed(standing: StandingNotes, memory: ProjectMemory, told: str) -> Iterator[Finding]:
    names = unindexed(memory.loaded, told)
    if not memory.mirrored.keys() <= memory.loaded.keys():
        names += [name for name in unindexed(memory.mirrored, told) if name not in memory.loaded]
    in_doubt = standing.in_doubt(memory) if names else set()  # the mirror's findings ask first
    names = [name for name in names if in_doubt.isdisjoint((name, INDEX_NAME))]
    if not names:
        return
    from vaultkit.staleness.layout import GENERATED, is_generated  # slow to import

    index, label = memory.texts[INDEX_NAME], standing.label_of(memory, INDEX_NAME)
    is_rewritten = is_generated(index)
    for name in names:
        path, line = standing.label_of(memory, name), index_entry(name, memory.texts[name])
        title = fact_fields(memory.texts[name]).get("name") or name.removesuffix(".md")
        add = f"add `- [{title}]({name.replace(' ', '%20')}) — …` to {label}"
        message, command = f"{name} is not in {INDEX_NAME}, so no agent is told of it.", None
        if not loads_entry(index, line):
            message += (
                f" {INDEX_NAME} is full: an agent loads only its first {MAX_LINES} lines or 25,000 "
                "characters, so a line at its end would not be read."
            )
            fix = f"Shorten the index and then {add}, or prune the fact."
        elif is_rewritten:
            fix = f"List the fact in {label}, or prune it. {GENERATED}"
        elif name not in memory.loaded and INDEX_NAME in memory.loaded:
            # An entry for a fact that this agent lacks would be a dead one in its own index.
            fix = "List it on a machine whose agent has it, restore it here, or prune it."
        else:
            index = with_last_line_ended(index) + line
            fix = f"Run {standing.fix_advice} to {add}, or prune the fact."
            command = standing.command("fix", path, "--only", "memory-unindexed")
        yield finding("memory-unindexed", path, message, fix, command=command)


def _dead_entries(standing: StandingNotes, memory: ProjectMemory) -> Iterator[Finding]:
    places = (memory.project, standing.context.root if standing.context else None)
    records = standing.records.of_source(memory.source) if memory.source else {}
    index = standing.label_of(memory, INDEX_NAME)
    dead = [(index, entry) for entry in dead_entries(memory.loaded, *places)]
    if memory.mirrored.get(INDEX_NAME) != memory.loaded.get(INDEX_NAME):
        known = {entry.target for entry in entries(memory.loaded.get(INDEX_NAME, ""))}
        # A fact that another machine withholds does exist, and its entry is right.
        known.update(*(record.withheld for record in records.values()))
        dead += [
            (f"{memory.mirror}/{INDEX_NAME}", entry)
            for entry in dead_entries(memory.mirrored, *places)
            if entry.target not in known
        ]
    for path, entry in dead:
        yield finding(
            "memory-dead-entry",
            path,
            f"{INDEX_NAME} lists {entry.target}, which is not in the memory folder.",
            _dead_entry_fix(memory, entry.target),
            line=entry.line,
            target=entry.target,
        )


def _dead_entry_fix(memory: ProjectMemory, name: str) -> str:
    if name not in memory.mirrored:
        return "Correct the file name, or remove the entry."
    return "Run `vaultkit restore`, or remove the entry."


def _over_budget(standing: StandingNotes, memory: ProjectMemory) -> Iterator[Finding]:
    text = memory.texts.get(INDEX_NAME, "")
    line = past_budget(text)
    if line is None:
        return
    listed = entries(text)
    kept = {entry.target for entry in listed if entry.line < line}
    lost = list(dict.fromkeys(entry.target for entry in listed if entry.target not in kept))
    named = f" These entries fall off: {some(lost, _MAX_NAMED)}." if lost else ""
    yield finding(
        "over-budget",
        standing.label_of(memory, INDEX_NAME),
        f"An agent loads {MAX_LINES} lines or 25,000 characters of {INDEX_NAME}, so nothing "
        f"from line {line} on.{named}",
        "Move detail from the index into facts, and prune the facts that no longer matter.",
        line=line,
    )


def _long_instructions(standing: StandingNotes) -> Iterator[Finding]:
    """Report the main instruction files only. A rule or an import is where the excess belongs."""
    for note in standing.instructions:
        count, file = len(split_lines(note.text.rstrip())), standing.file_at(note.path)
        is_nested = note.project and file.parent not in (note.project, note.project / ".claude")
        if count > MAX_LINES and file.name in INSTRUCTION_NAMES and not is_nested:
            yield finding(
                "over-budget",
                note.path,
                f"It has {count:,} lines. Every session pays for them, and agents follow "
                f"instructions less well past {MAX_LINES}.",
                "Move what only some tasks need into linked files or skills.",
                line=MAX_LINES + 1,
            )


def _relative_dates(path: str, text: str, skipped: Cache) -> Iterator[Finding]:
    key = digest_of(text)
    if skipped.find(key):
        return
    fields = fact_fields(text)
    written = date_in(fields.get("date") or fields.get("modified", ""))
    phrases = relative_dates(text, written or datetime.date.today())
    if not phrases:
        skipped.put(key, True)
    first_uses = {each.phrase.lower(): each for each in reversed(phrases)}
    for each in first_uses.values():
        fix = "Write the date that was meant."
        if written:
            fix = f"Write the date: {each.suggestion}, if this was written on {written}."
        message = f"“{each.phrase}” means another day each time that it is read."
        yield finding("relative-date", path, message, fix, line=each.line, target=each.phrase)
