"""Brings an agent's memory up to date from the mirror. It drops only text that the vault holds."""

from collections.abc import Container
from dataclasses import dataclass

from vaultkit.gitsync.draft import digest
from vaultkit.memory.agent import writing_to
from vaultkit.memory.archive import archive
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.index_merge import without_entries
from vaultkit.memory.survey import Survey
from vaultkit.text import decode


@dataclass(frozen=True)
class Restoration:
    name: str
    old: bytes | None
    new: bytes | None  # None retires a pruned fact


def plan(survey: Survey, only: Container[str] | None = None) -> list[Restoration]:
    """The facts first, then MEMORY.md."""
    files, steps = survey.source.files, []
    for name in dict.fromkeys([*survey.copies, *survey.hashes]):
        if (only is None or name in only) and not survey.source.was_skipped(name):
            old, new = files.get(name), _wanted(survey, name)
            if (old and digest(old)) != (new and digest(new)):
                steps.append(Restoration(name, old, new))
    held = {*files, *(step.name for step in steps)} - {s.name for s in steps if s.new is None}
    old, index = files.get(INDEX_NAME), survey.copy(INDEX_NAME)
    is_mirrored = old is None or decode(old) == survey.own.index
    if index is not None and is_mirrored and not survey.source.was_skipped(INDEX_NAME):
        left_out = {*survey.copies, *survey.pruned} - held
        new = without_entries(index, left_out.__contains__)
        if digest(new) != digest(old or b"") and (only is None or steps):
            steps.append(Restoration(INDEX_NAME, old, new))
    return steps


def keep_replaced_texts(survey: Survey, steps: list[Restoration]) -> None:
    """A copy that no machine claims came from a hand or a script, and may be the worse one."""
    for step in steps:
        if step.name == INDEX_NAME or step.old is None or step.new is None:
            continue
        is_archived = survey.is_pruned(step.name, digest(step.old))
        if not is_archived and not survey.claimants(step.name, digest(step.new)):
            why = f"`restore` replaced it in {survey.machine}'s agent memory."
            path = survey.path(step.name)
            archive(survey.draft, survey.settings, path, step.old, why, replaced=True)


def carry_out(survey: Survey, steps: list[Restoration]) -> list[Restoration]:
    """Returns the steps that were taken."""
    if not steps:
        return []
    with writing_to(survey.source.folder) as memory:
        done = [step for step in steps if memory.replace(step.name, step.old, step.new)]
    for step in (step for step in done if step.name == INDEX_NAME):
        survey.own.index = decode(step.new or b"")  # it came from the mirror, so is no change
    return done


def _wanted(survey: Survey, name: str) -> bytes | None:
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
        return survey.draft.working(survey.own_conflict_copy(name))
    released = any(name in record.released for record in survey.others.values())
    is_claimed = name in own.claims or survey.claimants(name)
    return None if name in own.released or (released and not is_claimed) else copy
