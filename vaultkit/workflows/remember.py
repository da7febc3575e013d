"""`remember`: one fact, one file and one index line, in this project's agent memory."""

import datetime
import os
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from vaultkit.admission.claims import live_state, relative_dates
from vaultkit.admission.secrets import refuse_secrets
from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.gitsync.draft import Draft
from vaultkit.graph.resolve import fold
from vaultkit.memory.agent import AgentMemory, writing_to
from vaultkit.memory.entry_lines import entry_line, listed, with_line, without_entries
from vaultkit.memory.fact import fact_fields
from vaultkit.memory.index import INDEX_NAME, past_budget
from vaultkit.memory.locate import memory_folder
from vaultkit.memory.mirror import Mirror
from vaultkit.memory.new_fact import NewFact, cross_link, without_cross_link
from vaultkit.memory.pruning import prune_fact
from vaultkit.memory.replaced import keep_locally
from vaultkit.memory.source import Source, read_source
from vaultkit.memory.sources import mirror_command, mirrored_folders, source_for
from vaultkit.notes.names import stem_of
from vaultkit.results import WriteResult
from vaultkit.text import decode
from vaultkit.workflows.arguments import existing_folder, require_text
from vaultkit.workflows.save import save, with_fixed_name


@dataclass(frozen=True, kw_only=True)
class RememberResult:
    """`path` is absolute. `conflicts_with` names the fact that had the name, and still stands."""

    path: Path
    is_new: bool = True
    conflicts_with: str | None = None
    replaced: str | None = None
    finished: bool = True
    warnings: tuple[str, ...] = ()
    dry_run: bool = False


def remember(
    context: Context,
    fact: NewFact,
    *,
    replaces: str | None,
    repo: str | os.PathLike[str] | None,
    force: bool,
    push: bool,
    dry_run: bool,
) -> RememberResult:
    _admit(fact, force)
    project = existing_folder(None if repo is None else Path(repo))
    mirrored = mirrored_folders(context.settings).get(memory_folder(project))
    source = read_source(mirrored or source_for(project))
    if not source.is_readable:
        raise VaultkitError("cannot-write", *source.diagnosis())
    for name in (INDEX_NAME, f"{fact.stem}.md"):
        if why := source.skipped.get(name):
            problem = f"{source.folder / name} cannot be changed: {why}."
            raise VaultkitError("cannot-write", problem, "Make it a plain, readable file.")
    old = _to_replace(source, fact, replaces) if replaces else None
    archived = WriteResult()
    if old:
        refuse_secrets({old: source.files[old]}, context.settings.allow_secrets)
        if mirrored:
            archived = _archive(context, source, old, fact, push, dry_run)
        else:
            place = keep_locally(source, old, dry_run)
            archived = WriteResult(warnings=(f"{old} is archived on this machine only: {place}",))
    if dry_run:
        name, rival = _place(AgentMemory(source.folder), fact, old)
        index = source.files.get(INDEX_NAME, b"")
    else:
        with writing_to(source.folder) as memory:
            name, rival = _place(memory, fact, old)
            index = _write(memory, fact, name, rival, {old: source.files[old]} if old else {})
    warnings = list(archived.warnings)
    if fact.expires and fact.expires < datetime.date.today():
        warnings.append(
            f"--expires {fact.expires} is in the past, so the fact has expired already."
        )
    if rival:
        warnings.append(
            f"{rival} holds a different fact under this name. Both are kept, cross-linked; "
            f"pass `--replaces {stem_of(rival)}` if the new one corrects it."
        )
    if line := past_budget(decode(index)):
        warnings.append(
            f"{INDEX_NAME} is over budget: from line {line} on, the agent does not load it. "
            "Shorten it, or `vaultkit prune` old facts."
        )
    if not mirrored:
        warnings.append(
            f"This project's memory is not mirrored, so a wipe would lose it. Run "
            f"`{mirror_command(source.name)}`."
        )
    return RememberResult(
        path=source.folder / name,
        is_new=not fact.is_in(source.files.get(name)),
        conflicts_with=rival,
        replaced=old,
        finished=archived.finished,
        warnings=tuple(warnings),
        dry_run=dry_run,
    )


def _admit(fact: NewFact, force: bool) -> None:
    texts = {"the title": fact.title, "--body": fact.body}
    require_text(texts | {"--body": fact.text}, more=fact.own_block + fact.verified + fact.check)
    if "\0" in fact.title + fact.body:
        raise VaultkitError("bad-body", "The fact holds NUL bytes.", "Give it as UTF-8 text.")
    refuse_secrets(texts | {"--verified": fact.verified, "--check": fact.check})
    override = "If that is a misreading, pass --force."
    for label, text in () if force else texts.items():
        for found in relative_dates(text, datetime.date.today()):
            raise VaultkitError(
                "relative-date",
                f"“{found.phrase}” in {label} will mean another day when it is read.",
                f"Write the date, such as {found.suggestion}. {override}",
            )
        for state in () if fact.check else live_state(text):
            raise VaultkitError(
                "live-state",
                f"“{state.phrase}” in {label} is live state, which goes stale without a sign.",
                f"Add --check with the command that proves it. {override}",
            )


def _to_replace(source: Source, fact: NewFact, wanted: str) -> str | None:
    """None when an earlier run has already done it."""
    stem = stem_of(wanted.replace("\\", "/")).lower()
    facts = {name: data for name, data in source.files.items() if name != INDEX_NAME}
    found = [name for name in facts if stem_of(name).lower() == stem] or [
        name
        for name, data in facts.items()
        if stem
        in (fact_fields(decode(data)).get("name", "").lower(), stem_of(name).partition("_")[2])
    ]
    if len(found) == 1:
        # The same words under another title or type still replace the old fact.
        return None if fact.may_be_named(found[0]) and fact.is_in(facts[found[0]]) else found[0]
    if not found and any(map(fact.is_in, facts.values())):
        return None
    problem = f"could be {' or '.join(found)}" if found else f"names no fact in {source.folder}"
    raise VaultkitError("no-note", f"--replaces {wanted} {problem}.", "Give its file name.")


def _archive(
    context: Context, source: Source, old: str, fact: NewFact, push: bool, dry_run: bool
) -> WriteResult:
    context = with_fixed_name(context, dry_run)

    def job(draft: Draft) -> str:
        survey = Mirror(context, draft).survey(source)
        prune_fact(survey, old, f"Replaced by the fact `{fact.stem}`.", replaced=True)
        return f"vaultkit: archive the replaced fact {old}"

    result = save(context, jobs=[job], push=push, dry_run=dry_run).result
    if not result.landed and not dry_run:
        problem = f"{old} cannot be archived now, so it was not replaced."
        raise VaultkitError("cannot-write", problem, " ".join(result.warnings))
    return result


def _place(memory: AgentMemory, fact: NewFact, old: str | None) -> tuple[str, str | None]:
    """The fact's file name, and the different fact that already has its first choice."""
    first = f"{fact.stem}.md"
    names = (f"{fact.stem}_{number}.md" if number > 1 else first for number in count(1))
    holders = (name for name in _namesakes(memory, fact) if fact.is_in(memory.read(name)))
    free = (name for name in names if name == old or not os.path.lexists(memory.folder / name))
    name = next(chain(holders, free))
    return name, None if first in (name, old) or not memory.read(first) else first


def _namesakes(memory: AgentMemory, fact: NewFact) -> list[str]:
    return sorted(filter(fact.may_be_named, (path.name for path in memory.folder.glob("*.md"))))


def _write(
    memory: AgentMemory, fact: NewFact, name: str, rival: str | None, old: dict[str, bytes]
) -> bytes:
    """Each step can be repeated, so a rerun finishes what a killed run began. Returns the index."""
    current = memory.read(name)
    # What the agent has written since `old` was archived is held nowhere else.
    if not fact.is_in(current) and not memory.replace(
        name, old.get(name), fact.to_bytes(name, rival)
    ):
        problem = f"The agent has just changed {memory.folder / name}."
        raise VaultkitError("cannot-write", problem, "Run the command again.")
    if rival and (other := memory.read(rival)) and name.encode() not in other:
        memory.replace(rival, other, with_line(with_line(other, ""), cross_link(name)))
    for other_name in old.keys() - {name}:
        for namesake in set(_namesakes(memory, fact)) - {other_name}:
            if data := memory.read(namesake):
                memory.replace(namesake, data, without_cross_link(data, other_name))
        memory.retire(other_name, old[other_name])
    while True:
        index = memory.read(INDEX_NAME)
        kept = without_entries(index or b"", [name]) if name in old else index or b""
        if fold(name) not in listed(kept):
            kept = with_line(kept, entry_line(fact.label, name, fact.hook))
        if memory.replace(INDEX_NAME, index, kept):
            return kept
