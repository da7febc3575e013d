"""Words what is in doubt about an agent's memory, with one command for each answer."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.files import home_relative
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.losses import REASONS
from vaultkit.memory.survey import SourceSurvey
from vaultkit.text import plural, some

WAS_THAT_MEANT = "Was that meant?"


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
