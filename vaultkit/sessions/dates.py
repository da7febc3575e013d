"""Learns how an index spells a date, from one example whose date is known."""

import datetime
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

_MONTH_NAMES = [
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
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_WEEKDAYS += [name[:3] for name in _WEEKDAYS]
_ORDINAL = re.compile(r"(?:st|nd|rd|th)\b")
_TOKEN = re.compile(r"\d+|[^\W\d_]+")


@dataclass(frozen=True)
class Spelling:
    """A text with its year, month and day picked out."""

    text: str
    parts: dict[str, tuple[int, int, Callable[[datetime.date], str]]]

    def key(self, day: datetime.date) -> tuple[int, ...]:
        """The period that a heading in this spelling stands for."""
        depth = 3 if "day" in self.parts else 2 if "month" in self.parts else 1
        return (day.year, day.month, day.day)[:depth]

    def of(self, day: datetime.date) -> str:
        text = self.text
        for start, end, spell in sorted(self.parts.values(), key=lambda part: -part[0]):
            text = text[:start] + spell(day) + text[end:]
        return text

    @property
    def end(self) -> int:
        return max(end for _, end, _ in self.parts.values())

    @property
    def start(self) -> int:
        return min(start for start, _, _ in self.parts.values())


def spelling_of(text: str, day: datetime.date, context: str = "") -> Spelling | None:
    """How `text` names `day`, its month or its year. `context` tells the language of "April"."""
    parts: dict[str, tuple[int, int, Callable[[datetime.date], str]]] = {}
    numbers = []
    for token in _TOKEN.finditer(text):
        if token[0] == str(day.year) and "year" not in parts:
            parts["year"] = (*token.span(), lambda d: str(d.year))
        elif token[0].isdecimal():
            numbers += [token] * (len(token[0]) <= 2)
        elif token[0].lower() in _WEEKDAYS[day.weekday() :: 7]:
            length = None if token[0].lower().endswith("day") else 3
            parts["weekday"] = (*token.span(), partial(_weekday, length))
        elif "month" not in parts and (spell := _month_name(token[0], day.month, context)):
            parts["month"] = (*token.span(), spell)
    if not parts and not re.search(r"\d[-/.]\d|\d月", text):
        return None
    # When 04.04.2026 could be either, a leading year means month first, and dots mean day first.
    year_first = "year" in parts and bool(numbers) and parts["year"][0] < numbers[0].start()
    day_first = not year_first and len(numbers) > 1 and "." in text
    for token in numbers:
        for name in ("day", "month") if day_first else ("month", "day"):
            if name not in parts and int(token[0]) == getattr(day, name):
                padded = len(token[0]) == 2 and (token[0][0] == "0" or not _is_worded(text, parts))
                parts[name] = (*token.span(), _number(name, 2 if padded else 1))
                break
    if "month" not in parts:
        parts.pop("day", None)
    if "day" not in parts:
        parts.pop("weekday", None)
    elif ordinal := _ORDINAL.match(text, parts["day"][1]):
        parts["ordinal"] = (*ordinal.span(), _ordinal)
    return Spelling(text, parts) if parts else None


def _is_worded(
    text: str, parts: dict[str, tuple[int, int, Callable[[datetime.date], str]]]
) -> bool:
    return "月" in text or ("month" in parts and text[parts["month"][0]].isalpha())


def _number(name: str, width: int) -> Callable[[datetime.date], str]:
    return lambda day: f"{getattr(day, name):0{width}d}"


def _weekday(length: int | None, day: datetime.date) -> str:
    return _WEEKDAYS[day.weekday()][:length].capitalize()


def _ordinal(day: datetime.date) -> str:
    return "th" if day.day // 10 == 1 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")


@lru_cache(maxsize=1)
def _words(text: str) -> set[str]:
    return set(_TOKEN.findall(text.lower()))


def _month_name(word: str, month: int, context: str) -> Callable[[datetime.date], str] | None:
    languages = [names for names in _MONTH_NAMES if names[month - 1] == word.lower()]
    if not languages:
        return None
    seen = _words(context)
    names = max(languages, key=lambda names: len(seen.intersection(names)))
    case = str.upper if word.isupper() else str.capitalize if word.istitle() else str.lower
    return lambda day: case(names[day.month - 1])
