"""Tells a deletion from an accident by what the agent itself says, in MEMORY.md, or else asks."""

import shlex
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from vaultkit.content.memory.decision import Loss
from vaultkit.content.memory.entry_lines import listed
from vaultkit.content.memory.fact import names_of
from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.publishing import secret_in
from vaultkit.content.memory.survey import SourceSurvey
from vaultkit.core.base.files import home_relative
from vaultkit.core.base.text import decode, encode, plural, some
from vaultkit.core.index.resolve import fold

# Each reason for doubt, by the key under which a base keeps it.
REASONS = {
    "only-new": "The folder now holds no earlier fact, as after a wipe",
    "no-index": f"{INDEX_NAME} was missing or damaged",
    "copied": "Every other fact was written again, as when a backup is put back",
    "listed": f"{INDEX_NAME} still has an entry",
    "unlisted": f"{INDEX_NAME} had no entry to take out",
    "withheld": "The text may now be in a file that cannot be mirrored",
}
# After these, the folder's later state proves nothing: Claude Code rebuilds a missing index, and
# an agent that starts afresh uses its old file names again.
_LASTING = ("only-new", "no-index", "copied", "unlisted")
WAS_THAT_MEANT = "Was that meant?"


@dataclass(frozen=True)
class LossAnswer:
    """Somebody's word on what is in doubt. `paths` are copies or sources' folders in the mirror."""

    loss: Loss
    paths: Container[str] | None = None  # None stands for all

    def covers(self, survey: SourceSurvey, name: str) -> bool:
        paths = self.paths
        return paths is None or survey.folder in paths or survey.path(name) in paths


def judge_losses(survey: SourceSurvey, is_copied: bool, answer: LossAnswer | None) -> None:
    """Say, in the survey, what each missing or damaged fact means, and what must wait for it."""
    base = survey.base
    for name in survey.missing():
        if survey.is_deleted(name, base.facts[name]):
            base.agree(name, None)
    for name in base.asked.keys() & survey.hashes.keys():
        if survey.hashes[name] != base.facts[name]:
            base.owe(name)  # the agent wrote it without the missing text, so it corrects nothing
    is_index_lost = _is_index_lost(survey)
    gone = [name for name in survey.missing() if name not in base.lost]
    doubts = _doubts(survey, gone, is_copied, is_index_lost) if gone else {}
    doubts |= {name: why for name, why in base.asked.items() if name in gone and why in _LASTING}
    base.asked = dict(doubts)
    if answer:
        _apply(survey, answer, doubts)
    survey.doubts, survey.meant = doubts, set(gone) - doubts.keys() - base.lost
    if "only-new" in doubts.values():
        survey.held_back = {*survey.names, INDEX_NAME} - survey.answered
    else:
        survey.held_back = {new for name in doubts if (new := survey.moved_to(name))}
    if is_index_lost:
        base.lose_index()


def _is_index_lost(survey: SourceSurvey) -> bool:
    """Say whether MEMORY.md is missing or damaged, or was begun again without the earlier facts."""
    index, earlier = survey.memory.files.get(INDEX_NAME), survey.base.index
    if index is None:
        return not survey.memory.was_skipped(INDEX_NAME)
    if survey.is_damaged(INDEX_NAME) or earlier is None or decode(index) == earlier:
        return survey.is_damaged(INDEX_NAME)
    survivors = listed(encode(earlier)).intersection(map(fold, survey.hashes))
    return bool(survivors) and survivors.isdisjoint(listed(index))


def _apply(survey: SourceSurvey, answer: LossAnswer, doubts: dict[str, str]) -> None:
    base = survey.base
    answered = {name: why for name, why in doubts.items() if answer.covers(survey, name)}
    for name in answered:
        del doubts[name]
        base.asked.pop(name, None)
    if answer.loss is Loss.ACCIDENT:
        for name in answered:
            base.owe(name)
        if "only-new" in answered.values():
            _start_afresh(survey)
        survey.answered = {n for n in (*survey.names, INDEX_NAME) if answer.covers(survey, n)}


def _start_afresh(survey: SourceSurvey) -> None:
    """Take what the agent has written since a wipe for additions, whatever its names."""
    base = survey.base
    base.lose_index()
    for name, ours in survey.hashes.items():
        if base.facts.get(name, ours) != ours:
            base.owe(name)


def _doubts(
    survey: SourceSurvey, gone: list[str], is_copied: bool, is_index_lost: bool
) -> dict[str, str]:
    has_survivor = _has_survivor(survey)
    if not has_survivor and survey.hashes.keys() - survey.base.facts.keys():
        return dict.fromkeys(gone, "only-new")
    if is_index_lost or not survey.has_index:
        return dict.fromkeys(gone, "no-index")
    index, copy = survey.memory.files[INDEX_NAME], survey.copy(INDEX_NAME) or b""
    now, before = listed(index), listed(encode(survey.base.index or "")) | listed(copy)
    unmirrored = _last_unmirrored_write(survey)
    doubts, never_listed = {}, []
    for name in gone:
        names = set(map(fold, names_of(name, survey.copy(name) or b"")))
        is_moved = survey.moved_to(name) is not None
        # A wikilink leads to a moved fact as well as it did before.
        if names & now and (not is_moved or fold(name) in fold(decode(index))):
            doubts[name] = "listed"
        elif not has_survivor:
            doubts[name] = "only-new"
        elif is_copied:
            doubts[name] = "copied"
        elif unmirrored is not None and unmirrored >= survey.base.times.get(name, [0])[0]:
            doubts[name] = "withheld"
        elif not (is_moved or names & before):
            never_listed.append(name)
    # Its silence about these counts only if it lists the facts that stay, and none that went.
    if doubts or now.isdisjoint(map(fold, survey.hashes)):
        doubts |= dict.fromkeys(never_listed, "unlisted")
    return doubts


def _has_survivor(survey: SourceSurvey) -> bool:
    """Say whether some earlier fact is still in the folder, by its name or by its text."""
    base = survey.base
    return any(
        (name in survey.hashes and not survey.is_damaged(name))
        or survey.memory.was_skipped(name)
        or survey.moved_to(name)
        for name in base.facts.keys() - base.lost
    )


def _last_unmirrored_write(survey: SourceSurvey) -> int | None:
    """Return the time of the latest file that the mirror cannot take, if there is one."""
    memory, facts = survey.memory, survey.base.facts
    unsent = [name for name, ours in survey.hashes.items() if facts.get(name) != ours]
    refused = [
        name
        for name in unsent
        if survey.obstacle(name)
        or secret_in(survey, name, name.encode(errors="replace") + b"\n" + memory.files[name])
    ]
    ignored = survey.draft.tree.ignored(survey.path(n) for n in unsent if n not in refused)
    refused += (name for name in unsent if survey.path(name) in ignored)
    times = (
        memory.modified.get(name, memory.listing_modified)
        for name in (*refused, *survey.left_out)
        if not survey.settings.is_dismissed("mirror-withheld", survey.path(name))
    )
    return max(times, default=None)


class Question(NamedTuple):
    problem: str
    answers: str

    def __str__(self) -> str:
        return f"{self.problem} {self.answers}"


def questions_about(survey: SourceSurvey) -> Iterator[Question]:
    """Ask about a source's missing facts, and about its damaged files."""
    if survey.doubts:
        yield missing_question(survey)
    if damaged := survey.damaged():
        yield damage_question(survey, damaged)


def missing_question(survey: SourceSurvey) -> Question:
    names, folder = sorted(survey.doubts), shlex.quote(survey.folder)
    why = REASONS[min(survey.doubts.values(), key=list(REASONS).index)]
    return Question(
        f"{plural(len(names), 'fact')} went from {home_relative(survey.memory.path)}: "
        f"{some(names)}. {why}, so nothing was deleted elsewhere or refilled. {WAS_THAT_MEANT}",
        f"If so, run `vaultkit resolve {folder} --keep {survey.machine}`. "
        f"If not, run `vaultkit restore {folder}`.",
    )


def damage_question(survey: SourceSurvey, names: list[str]) -> Question:
    facts = [survey.path(name) for name in names if name != INDEX_NAME]
    refill = survey.path(names[0]) if len(names) == 1 else survey.folder
    if len(facts) == 1:
        otherwise = f"run `vaultkit prune {shlex.quote(facts[0])} --reason Emptied`"
    else:
        otherwise = "`vaultkit check` gives the command" if facts else "write a heading in it"
    return Question(
        f"{some(names)} in {home_relative(survey.memory.path)} "
        f"{'is' if len(names) == 1 else 'are'} now empty or not UTF-8 text, and not mirrored.",
        f"Run `vaultkit restore {shlex.quote(refill)}` to get the mirror's text back. "
        f"If it was meant, {otherwise}.",
    )
