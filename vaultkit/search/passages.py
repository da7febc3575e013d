"""Finds the stretch of a note in which most of a question's words stand, and quotes it."""

import re
from typing import NamedTuple

from vaultkit.search.fulltext import ASIDE
from vaultkit.search.tokens import GAP
from vaultkit.text import one_line

SNIPPET_CHARS = 200
# A snippet shows this much before the word that matters most.
_LEAD_CHARS = SNIPPET_CHARS // 3

# The offset at which a term stands in a text, and the term's number.
Place = tuple[int, int]


class Matches(NamedTuple):
    """The indexed text of one part of a note, and where the question's terms stand in it."""

    names: str
    body: str
    in_names: list[Place]
    in_body: list[Place]  # in the order of the text

    @property
    def terms(self) -> set[int]:
        return {term for _, term in (*self.in_names, *self.in_body)}


class Excerpt(NamedTuple):
    """A text, and the offset in it of what a snippet should show."""

    text: str
    offset: int = 0


def best_passage(places: list[Place], weights: list[float], length: int) -> tuple[float, int]:
    """Return the most weight of different terms within `length` characters, and its offset."""
    counts = [0] * len(weights)
    best_weight, best_start = 0.0, 0
    weight, first = 0.0, 0
    for offset, term in places:
        if not counts[term]:
            weight += weights[term]
        counts[term] += 1
        while places[first][0] < offset - length:
            dropped = places[first][1]
            counts[dropped] -= 1
            if not counts[dropped]:
                weight -= weights[dropped]
            first += 1
        if weight > best_weight + 1e-9:
            best_weight, best_start = weight, places[first][0]
    return best_weight, best_start


def best_excerpt(found: Matches, weights: list[float]) -> Excerpt:
    """Find the best passage of the body, or of the properties and addresses if only they match."""
    text, _, aside = found.body.partition(ASIDE)
    places = [place for place in found.in_body if place[0] < len(text)]
    only_aside_matches = bool(found.in_body) and not places and not found.in_names
    if only_aside_matches or not text:
        places = [(offset - len(text) - 1, term) for offset, term in found.in_body]
        text = aside
    _, start = best_passage(places, weights, 2 * _LEAD_CHARS)
    passage = [place for place in places if start <= place[0] <= start + 2 * _LEAD_CHARS]
    rarest = max(passage, key=lambda place: weights[place[1]], default=(0, 0))
    return Excerpt(text, rarest[0])


def quote(excerpt: Excerpt) -> str:
    """Return one line of whole words from around the offset, with "…" wherever it was cut."""
    text, offset = excerpt
    start = max(offset - _LEAD_CHARS, text.rfind("\n", 0, offset) + 1)
    starts_mid_line = start > 0 and text[start - 1] != "\n"
    if starts_mid_line and (space := re.search(rf"[ {GAP}]", text[start:offset])):
        start += space.end()
    line = one_line(text[start : start + 4 * SNIPPET_CHARS].replace(GAP, ""))
    if len(line) > SNIPPET_CHARS:
        last_space = line.rfind(" ", SNIPPET_CHARS - 30, SNIPPET_CHARS)
        line = line[: last_space if last_space > 0 else SNIPPET_CHARS] + "…"
    return f"…{line}" if starts_mid_line else line
