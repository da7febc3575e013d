"""Paths that name a year, a month or a day, such as `2026/04-April` and `Log/2026-04.md`."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product

from vaultkit.content.sessions.spelling import MONTH_NAMES, NUMBER_OR_WORD, month_speller
from vaultkit.core.notes.names import stem_of

_MONTH_WORDS = {name for names in MONTH_NAMES for name in names}
_PIECE = re.compile(rf"{NUMBER_OR_WORD.pattern}|.", re.DOTALL)
_UNITS = {"y", "q", "m", "w", "year", "quarter", "month", "week", *"年月日년월일"}
# A path with many small numbers could be read in very many ways.
_MAX_READINGS = 64


@dataclass(frozen=True)
class PeriodPattern:
    """A path with fields in place of its year, month and day."""

    template: str = ""
    months: tuple[str, ...] = ()  # the twelve names, if the path spells the month out

    def of(self, day: datetime.date) -> str:
        """Return the path for a day."""
        return self.template.format(
            year=day.year,
            quarter=(day.month + 2) // 3,
            month=day.month,
            month_name=self.months[day.month - 1] if self.months else "",
            week=day.isocalendar().week,
            day=day.day,
        )

    def has(self, field: str) -> bool:
        """Tell whether a field that starts with this name is in the pattern."""
        return f"{{{field}" in self.template


def is_period_name(name: str) -> bool:
    """Tell whether a folder's name is only a year, a month, a week or a date."""
    words = NUMBER_OR_WORD.findall(name.lower())
    words = [word for word in words if word not in _UNITS]
    return bool(words) and all(word.isdecimal() or word in _MONTH_WORDS for word in words)


def without_period(path: str) -> str:
    """Blank out a path's numbers and month names, so that each month's path gives the same."""

    def blank(word: re.Match[str]) -> str:
        return "*" if word[0].isdecimal() or word[0].lower() in _MONTH_WORDS else word[0]

    return NUMBER_OR_WORD.sub(blank, path)


def best_pattern(examples: list[tuple[str, datetime.date]]) -> tuple[PeriodPattern, int]:
    """Return the pattern that gives the most of these paths from their days, and how many."""
    all_text = " ".join(text for text, _ in examples)
    patterns = dict.fromkeys(
        pattern for text, day in examples for pattern in _readings(text, day, all_text)
    )
    fits = {pattern: sum(pattern.of(day) == text for text, day in examples) for pattern in patterns}
    best = max(fits, key=fits.__getitem__, default=PeriodPattern())
    return best, fits.get(best, 0)


def _readings(text: str, day: datetime.date, nearby_text: str) -> Iterator[PeriodPattern]:
    """Yield the patterns that give `text` for `day`, the most usual first."""
    months: tuple[str, ...] = ()
    choices: list[list[str]] = []
    for name in re.split("(/)", text):
        # The `05` of `05-Sessions` is no month, not even in May.
        is_dated = str(day.year) in name or is_period_name(stem_of(name))
        for piece in _PIECE.finditer(name):
            if spell := month_speller(piece[0], day.month, nearby_text):
                months = tuple(spell(datetime.date(2000, month, 1)) for month in range(1, 13))
                choices.append(["{month_name}"])
            elif is_dated and piece[0].isdecimal():
                before = NUMBER_OR_WORD.findall(name[: piece.start()].lower())
                choices.append(_number_fields(piece[0], day, before[-1] if before else ""))
            else:
                choices.append([piece[0].replace("{", "{{").replace("}", "}}")])
    for pieces in islice(product(*choices), _MAX_READINGS):
        if not _takes_a_day_for_the_month(template := "".join(pieces)):
            yield PeriodPattern(template, months)


def _takes_a_day_for_the_month(template: str) -> bool:
    """A month comes again only after the year: in `2026/04/2026-04`, but not in `2026/04/04`."""
    return any("{year}" not in between for between in template.split("{month:")[1:-1])


def _number_fields(number: str, day: datetime.date, word_before: str) -> list[str]:
    """Return the fields that a number may stand for. It may also be part of a fixed name."""
    if number == str(day.year):
        return ["{year}"]
    if word_before in ("q", "quarter"):
        fields = ["{quarter}"]
    elif word_before in ("w", "kw", "cw", "week"):
        fields = ["{week:02}", "{week:1}"]
    else:
        fields = ["{month:02}", "{month:1}", "{day:02}", "{year}{month:02}"]
    return [field for field in fields if PeriodPattern(field).of(day) == number] + [number]
