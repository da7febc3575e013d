"""Brings an agent's memory up to date from the mirror. It drops only text that the vault holds."""

from collections.abc import Container
from dataclasses import dataclass

from vaultkit.errors import VaultkitError
from vaultkit.gitsync.draft import digest
from vaultkit.memory.agent import writing_to
from vaultkit.memory.archive import archive
from vaultkit.memory.entry_lines import entry_lines, lines_of, without_entries
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.layout import conflict_copy
from vaultkit.memory.survey import SourceSurvey
from vaultkit.text import decode


@dataclass(frozen=True)
class Restoration:
    name: str
    old: bytes | None
    new: bytes | None  # None retires a pruned fact
    base: bytes | None = None  # MEMORY.md without the person's uncommitted edits


def plan(survey: SourceSurvey, only: Container[str] | None = None) -> list[Restoration]:
    """The facts first, then MEMORY.md."""
    files, steps = survey.source.files, []
    for name in dict.fromkeys([*survey.copies, *survey.hashes]):
        if (only is None or name in only) and not survey.source.was_skipped(name):
            old, new = files.get(name), _wanted(survey, name)
            if _version(old) != _version(new):
                steps.append(Restoration(name, old, new))
    held = {*files, *(step.name for step in steps)} - {s.name for s in steps if s.new is None}
    old, index = files.get(INDEX_NAME), survey.copy(INDEX_NAME)
    is_mirrored = old is None or decode(old) == survey.own.index
    if index is not None and is_mirrored and not survey.source.was_skipped(INDEX_NAME):
        withheld = (name for record in survey.others.values() for name in record.withheld)
        left_out = {*survey.copies, *survey.pruned, *withheld} - held
        new = without_entries(index, left_out)
        if digest(new) != digest(old or b"") and (only is None or steps):
            base = without_entries(survey.draft.read(survey.path(INDEX_NAME)) or b"", left_out)
            steps.append(Restoration(INDEX_NAME, old, new, base))
    return steps


def keep_replaced_texts(survey: SourceSurvey, steps: list[Restoration]) -> None:
    """A copy that no machine claims came from a hand or a script, and may be the worse one."""
    for step in steps:
        if step.old is None or step.new is None:
            continue
        if step.name == INDEX_NAME:
            is_safe = _prose(step.old) <= set(lines_of(step.new))
        else:
            is_archived = survey.is_pruned(step.name, digest(step.old))
            is_safe = is_archived or bool(survey.claimants(step.name, digest(step.new)))
        if not is_safe:
            why = f"`restore` replaced it in {survey.machine}'s agent memory."
            path = survey.path(step.name)
            archive(survey.draft, survey.settings, path, step.old, why, replaced=True)


def carry_out(survey: SourceSurvey, steps: list[Restoration]) -> dict[str, str]:
    """Returns the steps that could not be taken, by name, each with why."""
    failed: dict[str, str] = {}
    if not steps:
        return failed
    with writing_to(survey.source.folder) as memory:
        for step in steps:
            try:
                if not memory.replace(step.name, step.old, step.new):
                    failed[step.name] = "the agent changed it meanwhile"
                elif step.base is not None:
                    survey.own.index = decode(step.base)  # from the mirror, so it is no change
                    record = survey.records.own(survey.machine)
                    record.sources[survey.source.name] = survey.own
            except VaultkitError:
                failed[step.name] = "it leads outside the memory folder"
            except OSError as error:
                failed[step.name] = str(error.strerror or error)
    return failed


def _version(data: bytes | None) -> str | None:
    return None if data is None else digest(data)


def _prose(index: bytes) -> set[str]:
    entries = entry_lines(index)
    return {x for n, x in enumerate(lines_of(index)) if n not in entries and x.strip()}


def _wanted(survey: SourceSurvey, name: str) -> bytes | None:
    own, current = survey.own, survey.source.files.get(name)
    copy = survey.copy(name)
    if copy is not None and survey.is_pruned(name, digest(copy)):
        copy = None
    if current is not None and survey.is_pruned(name, survey.hashes[name]):
        return copy
    in_conflict = survey.machine in survey.conflicts.get(name, ())
    if current is not None:
        is_mirrored = survey.hashes[name] == own.claims.get(name)
        return copy if is_mirrored and copy is not None and not in_conflict else current
    if in_conflict:
        return survey.copy(conflict_copy(name, survey.machine))
    released = any(name in record.released for record in survey.others.values())
    is_claimed = name in own.claims or survey.claimants(name)
    return None if name in own.released or (released and not is_claimed) else copy
