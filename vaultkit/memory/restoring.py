"""Brings an agent's memory up to date from the mirror. It drops only text that the vault holds."""

from collections.abc import Collection, Container
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from vaultkit.errors import VaultkitError
from vaultkit.files import explain
from vaultkit.gitsync.draft import digest
from vaultkit.memory.agent import MemoryWriter, merge_both, writing_memory
from vaultkit.memory.archive import archive
from vaultkit.memory.comparing import say_the_same
from vaultkit.memory.copying import Report
from vaultkit.memory.entry_lines import (
    entry_lines,
    lines_of,
    only_entries_of,
    removed_lines,
    without_lines,
)
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.layout import conflict_copy
from vaultkit.memory.ledger import save_ledger
from vaultkit.memory.mirror import Mirror
from vaultkit.memory.presence import Presence, presence_of
from vaultkit.memory.publishing import merged_index, refill_message
from vaultkit.memory.survey import SourceSurvey, State
from vaultkit.notes.conflict_markers import conflict_marker_line
from vaultkit.text import decode, encode


@dataclass(frozen=True)
class Restoration:
    """One file to write in agent memory."""

    name: str
    old: bytes | None
    new: bytes | None  # None retires a pruned or retracted fact
    base: bytes | None = None  # for MEMORY.md: the part of it that the mirror has committed


Plan = tuple[SourceSurvey, list[Restoration]]


def restorable(mirror: Mirror, *, is_automatic: bool) -> list[SourceSurvey]:
    """List the sources whose memory on this machine may be written."""
    mirror.own_record()  # refuses for a twin, and for a newer vaultkit's record
    return [s for s in mirror.surveys if _may_restore(s, presence_of(mirror, s), is_automatic)]


def plan(
    survey: SourceSurvey, only: Container[str] | None = None, named: Container[str] = ()
) -> list[Restoration]:
    """List the facts to write, and then MEMORY.md.

    A `named` fact comes even if it is about another machine.
    """
    steps = _fact_steps(survey, only, named)
    if only is None or steps or any(name in only for name in survey.hashes):
        steps += _index_steps(survey, steps)
    return steps


def news_for_agent(survey: SourceSurvey) -> list[Restoration]:
    """List the facts that the agent lacks, or loads in an outdated form, by what they say.

    A copy that no machine vouches for came from a hand or a script, and is an orphan instead.
    """
    news = []
    for step in _fact_steps(survey):
        is_lacking = step.old is None
        if is_lacking and (step.name in survey.lost or not survey.is_vouched_for(step.name)):
            continue
        if not say_the_same(step.old, step.new):
            news.append(step)
    return news


def keep_replaced_texts(survey: SourceSurvey, steps: list[Restoration]) -> None:
    """Archive each text that a hand's or a script's edit replaces, which may be the worse one."""
    for step in steps:
        if step.old is None or step.new is None:
            continue
        if step.name == INDEX_NAME:
            is_safe = _prose(step.old) <= set(lines_of(step.new)) or _has_news(survey)
        else:
            is_archived = survey.is_pruned(step.name, digest(step.old))
            is_safe = is_archived or bool(survey.claimants(step.name, digest(step.new)))
        if not is_safe:
            why = f"`restore` replaced it in {survey.machine}'s agent memory."
            path, project = survey.origin(step.name)
            archive(
                survey.draft, survey.settings, path, step.old, why, replaced=True, project=project
            )


def write_to_agent(mirror: Mirror, plans: list[Plan], report: Report) -> list[Plan]:
    """Carry the plans out, and return the steps that were taken. The others are reported."""
    done: list[Plan] = []
    if not plans:
        return done
    with report.attempt("The restore was not finished."):
        with writing_memory() as writer:
            for survey, steps in plans:
                failed = _carry_out(mirror, survey, steps, writer)
                done.append((survey, [step for step in steps if step.name not in failed]))
                if survey.lost and mirror.context.consent.auto_sync:
                    report.warnings.append(refill_message(survey))
                for name, why in failed.items():
                    path = survey.memory.path / name
                    report.fail(f"{path} was not restored. {why} Then run `vaultkit restore`.")
        report.warnings += writer.warnings
    return done


def _carry_out(
    mirror: Mirror, survey: SourceSurvey, steps: list[Restoration], writer: MemoryWriter
) -> dict[str, str]:
    """Take the steps, and return those that failed, each with why.

    The ledger keeps them, so that they are known from the agent's own changes even if the run is
    killed, or the record is not committed.
    """
    ledger, folder = mirror.ledger, str(survey.memory.path)
    ledger.note_removed(folder, [step.name for step in steps if step.new is None])
    save_ledger(mirror.context, ledger)
    memory = writer.open(survey.memory.path)
    written, failed = {}, {}
    for step in steps:
        try:
            if step.name == INDEX_NAME:
                memory.edit_index(partial(_with_step, step))
                written[INDEX_NAME] = decode(step.base or b"")
            elif not memory.replace(step.name, step.old, step.new):
                failed[step.name] = "The agent has just changed it. Let it finish."
            elif step.new is not None:
                written[step.name] = digest(step.new)
        except VaultkitError:
            failed[step.name] = "It leads outside the memory folder. Make it a plain file."
        except OSError as error:
            failed[step.name] = str(explain(error))
    ledger.note_written(folder, mirror.ownership.record.stamp, written)
    save_ledger(mirror.context, ledger)
    return failed


def _may_restore(survey: SourceSurvey, presence: Presence, is_automatic: bool) -> bool:
    place = survey.place
    if survey.locked:
        return False
    if presence in (Presence.HERE, Presence.AWAITED):
        return True
    if presence is Presence.ELSEWHERE:
        # A project with no remote is known by its path, so that is where it will be.
        return not is_automatic and not place.remotes and not place.occupant
    if presence is not Presence.MISSING or not survey.memory.is_readable:
        return False
    # A wipe is mended unasked. Memory that went with its project is reported, and not put back.
    return not is_automatic or bool(survey.own.claims and place.checkout)


def _fact_steps(
    survey: SourceSurvey, only: Container[str] | None = None, named: Container[str] = ()
) -> list[Restoration]:
    steps = []
    for name in survey.names:
        if (only is not None and name not in only) or survey.memory.was_skipped(name):
            continue
        old = survey.memory.files.get(name)
        with suppress(OSError):  # `sync` and `check` report a copy that cannot be read
            new = _wanted(survey, name, name in named)
            is_different = old != new and _version(old) != _version(new)
            if is_different and not _is_damaged(survey, name, new):
                steps.append(Restoration(name, old, new))
    # Where the disk ignores case, an old spelling must go before the new one comes.
    return sorted(steps, key=lambda step: step.new is not None)


def _with_step(step: Restoration, index: bytes) -> bytes:
    """Make the step's change to the index, around any lines that the agent has written since."""
    merged = merge_both(step.old or b"", index, step.new or b"")
    return index if merged is None else merged


def _index_steps(survey: SourceSurvey, facts: list[Restoration]) -> list[Restoration]:
    old = survey.memory.files.get(INDEX_NAME)
    if survey.memory.was_skipped(INDEX_NAME) or (old and INDEX_NAME in survey.own.withheld):
        return []
    holds_all = not facts and survey.hashes.keys() >= set(survey.copies)
    if holds_all and survey.is_index_settled() and survey.working_copy(INDEX_NAME) is None:
        return []
    index = survey.copy(INDEX_NAME)
    if index is None or conflict_marker_line(decode(index)):
        return []
    if _has_news(survey):
        try:
            index = merged_index(survey, index)
        except VaultkitError:  # `sync` and `check` report an index that is not text
            return []
    retired = {step.name for step in facts if step.new is None}
    held = {*survey.memory.files, *(step.name for step in facts)} - retired
    new = _for_this_agent(survey, index, held)
    if digest(new) == digest(old or b""):
        return []
    base = _for_this_agent(survey, survey.committed_copy(INDEX_NAME) or b"", held)
    return [Restoration(INDEX_NAME, old, new, base)]


def _has_news(survey: SourceSurvey) -> bool:
    """Say whether the agent has changed its index since that was last mirrored."""
    index = survey.memory.files.get(INDEX_NAME)
    return index is not None and decode(index) != survey.own.index


def _for_this_agent(survey: SourceSurvey, index: bytes, held: Collection[str]) -> bytes:
    """Leave out the entries of facts that the agent lacks, and another machine's for its own."""
    withheld = (name for record in survey.others.values() for name in record.withheld)
    index = only_entries_of(index, held, {*survey.copies, *survey.pruned, *withheld})
    ours = survey.memory.files.get(INDEX_NAME) or encode(survey.own.index or "")
    for name in filter(survey.is_local, survey.conflicts):
        if own_lines := removed_lines(ours, [name]):
            index = without_lines(index, set(removed_lines(index, [name])) - set(own_lines))
    return index


def _is_damaged(survey: SourceSurvey, name: str, copy: bytes | None) -> bool:
    """Say whether a copy that no agent wrote is empty, or holds git's conflict markers."""
    if copy is None or (copy.strip() and not conflict_marker_line(decode(copy))):
        return False
    return all(record.claims.get(name) != digest(copy) for record in survey.everyone.values())


def _version(data: bytes | None) -> str | None:
    return None if data is None else digest(data)


def _prose(index: bytes) -> set[str]:
    entries = entry_lines(index)
    return {line for n, line in enumerate(lines_of(index)) if n not in entries and line.strip()}


def _wanted(survey: SourceSurvey, name: str, is_named: bool) -> bytes | None:
    """Return the text that the agent should have under a name, or None if it should have none."""
    ours = survey.memory.files.get(name)
    if ours is None:
        return _wanted_if_absent(survey, name, is_named)
    state = survey.state(name)
    if state is State.RETRACTED:
        return None
    if state is State.PRUNED:
        return _live_copy(survey, name, is_named)
    if state is State.BEHIND:
        return _live_copy(survey, name, is_named=True) or ours
    if state is State.SAME and survey.own.claims.get(name) == survey.hashes[name]:
        return survey.working_copy(name) or ours
    return ours


def _wanted_if_absent(survey: SourceSurvey, name: str, is_named: bool) -> bytes | None:
    is_just_deleted = name in survey.gone and name not in survey.lost
    if is_just_deleted and not is_named:
        return None
    if survey.has_own_conflict(name):
        return survey.copy(conflict_copy(name, survey.machine))
    if survey.retraction(name):
        return None
    return _live_copy(survey, name, is_named)


def _live_copy(survey: SourceSurvey, name: str, is_named: bool) -> bytes | None:
    copy = survey.copy(name) if name in survey.on_disk or name in survey.committed else None
    if copy is None or survey.is_pruned(name, digest(copy)):
        return None
    return None if not is_named and survey.is_another_machines(name) else copy
