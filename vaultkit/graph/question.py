"""A plain question, as words to look for and days that it asks about."""

import calendar
import datetime
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, pairwise
from typing import NamedTuple

from vaultkit.graph.english import STOP_WORDS, forms_of
from vaultkit.graph.fulltext import UNSPACED, normal, plainer
from vaultkit.notes.months import MONTH, MONTHS, YEAR, month_number
from vaultkit.text import readable

_MONTH = rf"{MONTH}\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
# The fullest spellings come first. A month alone needs a word before it: "may" is also a verb.
_SPELLINGS = (
    rf"{YEAR}[-/.年](?P<month>[01]?\d)(?:[-/.月](?P<day>[0-3]?\d)日?|月)?",
    rf"{_DAY} ?(?:of )?{_MONTH},? ?{YEAR}",
    rf"{_MONTH} {_DAY},? ?{YEAR}",
    rf"{_MONTH},? (?:of )?{YEAR}",
    rf"{_DAY} (?:of )?{_MONTH}",
    rf"{_MONTH} {_DAY}",
    rf"(?:in|of|during|last|this|since|early|late|mid)[ -]{_MONTH}",
    rf"(?:in|of|during) {YEAR}",
)


class Term(NamedTuple):
    """`match` is an FTS5 expression of quoted letters and digits: nothing typed is an operator."""

    word: str  # empty for a pair of words
    match: str
    weight: float = 1.0


class Period(NamedTuple):
    first: datetime.date
    last: datetime.date
    any_year: bool = False

    def days_to(self, day: datetime.date) -> int:
        """How far after the period a day lies: 0 within it, and negative before it."""
        shifts = [round(365.25 * (day.year - self.first.year - back)) for back in (0, 1)]
        days = [day.toordinal() - shift for shift in (shifts if self.any_year else [0])]
        first, last = self.first.toordinal(), self.last.toordinal()
        return min((min(d - first, 0) + max(d - last, 0) for d in days), key=abs)


class Question(NamedTuple):
    terms: list[Term]
    periods: list[Period]


# The weight of a word that is part of a date, which also counts as a period.
DATE_WORD = 0.6
# Of two words that stand side by side in the question and in the note.
PAIR = 0.4


def parse_question(text: str, today: datetime.date) -> Question:
    text = " ".join(plainer(normal(readable(text))).lower().split())
    periods, rest = _periods(text, today)
    telling = set(_words(rest))
    words = list(dict.fromkeys(_words(text)))
    terms: list[Term] = []
    for word in [word for word in words if word not in STOP_WORDS] or words:
        weight = 1.0 if word in telling else DATE_WORD
        if not _is_unspaced(word):
            terms.append(Term(word, " OR ".join(f'"{form}"' for form in forms_of(word)), weight))
        elif len(word) == 1:
            terms.append(Term(word, f'"{word}"', weight))
        else:
            terms += (Term(a + b, f'"{a} {b}"', weight) for a, b in pairwise(word))
    for first, second in pairwise(_words(rest)):
        if not any(word in STOP_WORDS or _is_unspaced(word) for word in (first, second)):
            terms += (Term("", f'"{first} {second}"', PAIR), Term("", f'"{first}{second}"'))
    return Question(list({term.match: term for term in terms}.values()), periods)


def _words(text: str) -> Iterator[str]:
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text)
    for run in kept.split():
        yield from ("".join(part) for _, part in groupby(run, _is_unspaced))


def _is_unspaced(text: str) -> bool:
    return not text.isascii() and bool(re.match(f"[{UNSPACED}]", text))


def _periods(text: str, today: datetime.date) -> tuple[list[Period], str]:
    """Also returns the text without them."""
    found = []

    def take(match: re.Match[str]) -> str:
        with suppress(ValueError):
            found.append(_period(**match.groupdict()))
            return " "
        return match[0]

    if re.search(rf"\d|{'|'.join(MONTHS)}", text):  # the patterns are slow to compile
        for spelling in _SPELLINGS:
            text = re.sub(rf"(?<![a-z\d]){spelling}(?!\d)", take, text)
    for words, days in _days_ago(today).items():
        if words in text:
            first, last = (today - datetime.timedelta(back) for back in days)
            found.append(Period(first, last))
    return found, text


def _days_ago(today: datetime.date) -> dict[str, tuple[int, int]]:
    last_month = (today - datetime.timedelta(today.day)).day
    return {
        "today": (0, 0),
        "yesterday": (1, 1),
        "this week": (6, 0),
        "last week": (13, 1),
        "this month": (today.day - 1, 0),
        "last month": (today.day + last_month - 1, today.day),
    }


def _period(year: str | None = None, month: str | None = None, day: str | None = None) -> Period:
    number = int(year or 2000)
    if month is None:
        return Period(datetime.date(number, 1, 1), datetime.date(number, 12, 31))
    index = month_number(month)
    first = datetime.date(number, index, int(day or 1))
    last = first if day else first.replace(day=calendar.monthrange(number, index)[1])
    return Period(first, last, any_year=not year)
