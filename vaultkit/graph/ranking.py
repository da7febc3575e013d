"""Orders notes for a question: BM25, the best passage, titles and dates."""

import datetime
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from vaultkit.graph.english import STOP_WORDS
from vaultkit.graph.fulltext import ASIDE, GAP, FullText
from vaultkit.graph.question import Period, Question, Term
from vaultkit.text import one_line

# FTS5's own BM25 picks this many notes, and the slower scoring here orders them.
SHORTLIST = 60
MOST_PARTS = 3  # of one long note
MOST_TERMS = 32
SATURATION, LENGTH_PENALTY = 1.2, 0.75  # BM25's usual k1 and b
# For a word in a title or alias, and again as much when the question has all of that name.
TITLE = 2.0
# Passage lengths in characters, each with its weight.
PASSAGES = ((200, 0.6), (600, 0.6))
GUESS = 0.6
DATE = 3.0
# What happened is written down on the day or soon after, and seldom before.
DAYS_AFTER, DAYS_BEFORE = 7.0, 1.0
SNIPPET_CHARS = 200

# Where in a body a term stands, and which term it is.
Place = tuple[int, int]


class Ranked(NamedTuple):
    path: str
    score: float
    snippet: str


class Evidence(NamedTuple):
    names: str
    body: str
    named: list[Place]
    places: list[Place]


def rank(
    store: FullText,
    question: Question,
    days: Mapping[str, datetime.date],
    standing: Callable[[str], float],
    limit: int,
) -> list[Ranked]:
    """`standing` scales a note's score, and 0 leaves it out."""
    total, mean_size = store.totals()
    terms, weights = _weighed(store, question.terms, total)
    timely = _timeliness(question.periods, days, total)
    keys = _shortlist(store, terms, timely, standing, max(limit, SHORTLIST))
    found = {key: Evidence(*store.texts(key), [], []) for key in keys}
    for number, term in enumerate(terms):
        for key, (in_names, offsets) in store.places(term.match, keys).items():
            found[key].named.extend((offset, number) for offset in in_names)
            found[key].places.extend((offset, number) for offset in offsets)
    scores = {}
    for key, path in keys.items():
        found[key].places.sort()
        scores[key] = (_score(found[key], weights, mean_size) + timely.get(path, 0)) * standing(
            path
        )
    best: dict[str, int] = {}
    for key in sorted(keys, key=lambda key: (-round(scores[key], 9), keys[key], key)):
        best.setdefault(keys[key], key)
    return [
        Ranked(path, scores[key], _snippet(found[key], weights))
        for path, key in list(best.items())[:limit]
    ]


def _weighed(store: FullText, asked: list[Term], total: int) -> tuple[list[Term], list[float]]:
    """The rarest terms that some note has."""
    weights = {}
    for term in asked:
        count = store.count(term.match)
        for guess in () if count else _guesses(store, term.word):
            if count := store.count(guess):
                term = Term(term.word, guess, term.weight * GUESS)
                break
        if count:
            weights[term] = term.weight * _rarity(count, total)
    terms = sorted(weights, key=weights.__getitem__, reverse=True)[:MOST_TERMS]
    return terms, [weights[term] for term in terms]


def _guesses(store: FullText, word: str) -> Iterator[str]:
    """A word that no note has may be half typed, or mistyped."""
    if len(word) >= 3:
        yield f'"{word}"*'
    if len(word) >= 5 and word.isalpha():
        from rapidfuzz.distance import OSA

        # A stem may lack the word's last letters.
        starts = [word[:end] for end in range(len(word), max(len(word) - 5, 4), -1)]
        stems = [stem for stem in store.stems(word[:2]) if len(stem) >= 5]
        for start in starts:
            if near := [stem for stem in stems if OSA.distance(start, stem, score_cutoff=1) <= 1]:
                yield " OR ".join(f'"{stem}"*' for stem in near[:5])


def _rarity(count: float, total: int) -> float:
    return math.log(1 + (total - count + 0.5) / (count + 0.5))


def _timeliness(
    periods: list[Period], days: Mapping[str, datetime.date], total: int
) -> dict[str, float]:
    """A period counts like a word, which the notes of that time have."""
    near = {}
    for path, day in days.items() if periods else ():
        gap = min((period.days_to(day) for period in periods), key=abs)
        closeness = math.exp(-gap / DAYS_AFTER if gap > 0 else gap / DAYS_BEFORE)
        if closeness > 0.05:
            near[path] = closeness
    weight = DATE * _rarity(sum(near.values()), total)
    return {path: weight * closeness for path, closeness in near.items()}


def _shortlist(
    store: FullText,
    terms: list[Term],
    timely: dict[str, float],
    standing: Callable[[str], float],
    size: int,
) -> dict[int, str]:
    matching = store.best(" OR ".join(term.match for term in terms), 10) if terms else []
    keys: dict[int, str] = {}
    parts: Counter[str] = Counter()
    for key, path in matching:
        has_room = len(parts) < (2 * size if path in timely else size)
        if has_room and parts[path] < MOST_PARTS and standing(path):
            keys[key] = path
            parts[path] += 1
    closest = sorted(filter(standing, timely), key=lambda path: (-timely[path], path))[:size]
    return keys | {key: path for path in closest if path not in parts and (key := store.key(path))}


def _score(found: Evidence, weights: list[float], mean_size: float) -> float:
    counts = [0] * len(weights)
    for _, term in found.places:
        counts[term] += 1
    damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * len(found.body) / mean_size)
    score = sum(
        weight * count * (SATURATION + 1) / (count + damping)
        for weight, count in zip(weights, counts, strict=True)
    )
    score += TITLE * _best_name(found, weights)
    return score + sum(
        share * _best_passage(found.places, weights, length)[0] for length, share in PASSAGES
    )


def _best_name(found: Evidence, weights: list[float]) -> float:
    best = 0.0
    for name in re.finditer(".+", found.names) if found.named else ():
        inside = [place for place in found.named if name.start() <= place[0] < name.end()]
        words = [w for w in re.findall(r"[^\W_]+", name[0].lower()) if w not in STOP_WORDS]
        share = min(len(dict(inside)) / max(len(words), 1), 1)
        best = max(best, (1 + share) * sum(weights[term] for term in {t for _, t in inside}))
    return best


def _best_passage(places: list[Place], weights: list[float], length: int) -> tuple[float, int]:
    """The most weight of different terms within `length` characters, and where they start."""
    counts = [0] * len(weights)
    best, start, held, first = 0.0, 0, 0.0, 0
    for offset, term in places:
        held += 0 if counts[term] else weights[term]
        counts[term] += 1
        while places[first][0] < offset - length:
            gone = places[first][1]
            counts[gone] -= 1
            held -= 0 if counts[gone] else weights[gone]
            first += 1
        if held > best + 1e-9:
            best, start = held, places[first][0]
    return best, start


def _snippet(found: Evidence, weights: list[float]) -> str:
    """From the body, unless only what was set aside from it matches."""
    body, _, aside = found.body.partition(ASIDE)
    places = [place for place in found.places if place[0] < len(body)]
    if not places and (not body or (found.places and not found.named)):
        places = [(offset - len(body) - 1, term) for offset, term in found.places]
        body = aside
    lead = SNIPPET_CHARS // 3
    begin = _best_passage(places, weights, 2 * lead)[1]
    passage = [place for place in places if begin <= place[0] <= begin + 2 * lead]
    first = max(passage, key=lambda place: weights[place[1]])[0] if passage else 0
    start = max(first - lead, body.rfind("\n", 0, first) + 1)
    is_cut = start > 0 and body[start - 1] != "\n"
    if is_cut and (space := re.search(rf"[ {GAP}]", body[start:first])):
        start += space.end()
    text = one_line(body[start : start + 4 * SNIPPET_CHARS].replace(GAP, ""))
    if len(text) > SNIPPET_CHARS:
        space_at = text.rfind(" ", SNIPPET_CHARS - 30, SNIPPET_CHARS)
        text = text[: space_at if space_at > 0 else SNIPPET_CHARS] + "…"
    return f"…{text}" if is_cut else text
