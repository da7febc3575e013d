"""Learns how a note spells a date, from one example whose date is known."""

import datetime
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

# The twelve months of each language, in lower case.
MONTH_NAMES = [
    names.split()
    for names in (
        "january february march april may june july august september october november december",
        "jan feb mar apr may jun jul aug sep oct nov dec",
        "januar februar märz april mai juni juli august september oktober november dezember",
        "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
        "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre "
        "dicembre",
        "januari februari maart april mei juni juli augustus september oktober november december",
        "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
    )
]
NUMBER_OR_WORD = re.compile(r"\d+|[^\W\d_]+")
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_ORDINAL = re.compile(r"(?:st|nd|rd|th)\b")

Speller = Callable[[datetime.date], str]


class DatePart(NamedTuple):
    """Where one part of a date stands in a text, and how to write that part of another date."""

    start: int
    end: int
    spell: Speller


@dataclass(frozen=True)
class Spelling:
    """A text with its year, month and day picked out."""

    text: str
    parts: dict[str, DatePart]

    def period(self, day: datetime.date) -> tuple[int, ...]:
        """Return the day, month or year that a heading in this spelling would stand for."""
        if "day" in self.parts:
            return day.year, day.month, day.day
        if "month" in self.parts:
            return day.year, day.month
        return (day.year,)

    def of(self, day: datetime.date) -> str:
        """Return the text with this date in place of its own."""
        text = self.text
        for start, end, spell in sorted(self.parts.values(), key=lambda part: -part.start):
            text = text[:start] + spell(day) + text[end:]
        return text

    @property
    def start(self) -> int:
        return min(part.start for part in self.parts.values())

    @property
    def end(self) -> int:
        return max(part.end for part in self.parts.values())


def spelling_of(text: str, day: datetime.date, nearby_text: str = "") -> Spelling | None:
    """Find how `text` names `day`, its month or its year.

    A word such as "April" belongs to several languages, and `nearby_text` tells which is meant.
    """
    parts: dict[str, DatePart] = {}
    numbers = []
    weekday = _WEEKDAYS[day.weekday()]
    for token in NUMBER_OR_WORD.finditer(text):
        word = token[0]
        if word == str(day.year) and "year" not in parts:
            parts["year"] = DatePart(*token.span(), _number("year", 4))
        elif word.isdecimal():
            if len(word) <= 2:
                numbers.append(token)
        elif word.lower() in (weekday, weekday[:3]):
            parts["weekday"] = DatePart(*token.span(), partial(_weekday, len(word) == 3))
        elif "month" not in parts and (spell := month_speller(word, day.month, nearby_text)):
            parts["month"] = DatePart(*token.span(), spell)
    if not parts and not re.search(r"\d[-/.]\d|\d月", text):
        return None
    _place_numbers(text, day, numbers, parts)
    if "month" not in parts:
        parts.pop("day", None)
    if "day" not in parts:
        parts.pop("weekday", None)
    elif ordinal := _ORDINAL.match(text, parts["day"].end):
        parts["ordinal"] = DatePart(*ordinal.span(), _ordinal)
    return Spelling(text, parts) if parts else None


def month_speller(word: str, month: int, nearby_text: str) -> Speller | None:
    """If `word` names this month, return a function that names any month in the same way."""
    languages = [names for names in MONTH_NAMES if names[month - 1] == word.lower()]
    if not languages:
        return None
    nearby_words = _words(nearby_text)
    names = max(languages, key=lambda names: len(nearby_words.intersection(names)))
    if word.isupper():
        return lambda day: names[day.month - 1].upper()
    if word.istitle():
        return lambda day: names[day.month - 1].capitalize()
    return lambda day: names[day.month - 1]


def _place_numbers(
    text: str, day: datetime.date, numbers: list[re.Match[str]], parts: dict[str, DatePart]
) -> None:
    """Add to `parts` the numbers that give the month and the day."""
    # When 04.04.2026 could be either, a leading year means month first, and dots mean day first.
    is_year_first = "year" in parts and bool(numbers) and parts["year"].start < numbers[0].start()
    is_day_first = not is_year_first and len(numbers) > 1 and "." in text
    order = ("day", "month") if is_day_first else ("month", "day")
    for token in numbers:
        for name in order:
            if name not in parts and int(token[0]) == getattr(day, name):
                # "April 12" gives "May 3", while "04/12" gives "05/03".
                keeps_width = token[0].startswith("0") or not _has_month_word(text, parts)
                width = len(token[0]) if keeps_width else 1
                parts[name] = DatePart(*token.span(), _number(name, width))
                break


def _has_month_word(text: str, parts: dict[str, DatePart]) -> bool:
    return "月" in text or ("month" in parts and text[parts["month"].start].isalpha())


def _number(name: str, width: int) -> Speller:
    return lambda day: f"{getattr(day, name):0{width}d}"


def _weekday(is_short: bool, day: datetime.date) -> str:
    name = _WEEKDAYS[day.weekday()].capitalize()
    return name[:3] if is_short else name


def _ordinal(day: datetime.date) -> str:
    if day.day in (11, 12, 13):
        return "th"
    return {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")


@lru_cache(maxsize=1)
def _words(text: str) -> set[str]:
    return set(NUMBER_OR_WORD.findall(text.lower()))
