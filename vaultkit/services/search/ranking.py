"""Orders notes for a question: BM25, the best passage, titles and dates. It also quotes them."""

import datetime
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from vaultkit.core.base.text import one_line
from vaultkit.services.search.fulltext import ASIDE, FullText
from vaultkit.services.search.question import ParsedQuestion, Period, Term
from vaultkit.services.search.tokens import GAP, STOP_WORDS, words_in

# FTS5's own BM25 picks this many notes, and the slower scoring here orders them.
SHORTLIST = 60
MOST_PARTS = 3  # of one long note
MOST_TERMS = 48
SATURATION, LENGTH_PENALTY = 1.2, 0.75  # BM25's usual k1 and b
# The weight of a word in a title or alias. It doubles when the question has all of that name.
TITLE = 2.0
# Passage lengths in characters, each with its weight.
PASSAGES = ((200, 0.6), (600, 0.6))
GUESS = 0.6  # the weight of a word that was completed or corrected
DATE = 3.0  # the weight of a period that the question names
# What happened is written down on the day or soon after, and seldom before.
DAYS_AFTER, DAYS_BEFORE = 7.0, 1.0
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
    is_aside: bool = False  # the text is the properties and addresses, not the body


class Ranked(NamedTuple):
    """A note that answers a question, and how well."""

    path: str
    score: float
    excerpt: Excerpt
    coverage: float = 0.0  # the share of the question that it has, with rare words counting most
    is_exact: bool = False  # it spells the question's identifiers
    has_whole_name: bool = False  # the question has every word of its title, or of an alias


class Ranking(NamedTuple):
    """The best notes first, and the weight that each of the question's words had."""

    hits: list[Ranked]
    word_weights: dict[str, float]


def rank(
    store: FullText,
    question: ParsedQuestion,
    days: Mapping[str, datetime.date],
    factor_of: Callable[[str], float],
    limit: int,
    *,
    guess: bool = True,
) -> Ranking:
    """Return the best notes first. `factor_of` scales a note's score, and 0 leaves it out.

    With `guess`, a word that no note has is completed or corrected.
    """
    total, mean_size = store.totals()
    terms, weights, word_weights = _weigh(store, question.terms, total, guess)
    closeness = _closeness_in_time(question.periods, days)
    date_weight = _rarity(sum(closeness.values()), total) if closeness else 0.0
    paths = _shortlist(store, terms, closeness, factor_of, max(limit, SHORTLIST))
    found = _matches(store, terms, list(paths))
    scores = {}
    for key, path in paths.items():
        score = _score(found[key], weights, mean_size) + DATE * date_weight * closeness.get(path, 0)
        scores[key] = score * factor_of(path)
    exact = {key for key in paths if _is_spelled_out(found[key], terms)}
    if question.is_identifier:
        lead = max((scores[key] for key in paths.keys() - exact), default=0.0)
        scores.update({key: scores[key] + lead for key in exact})
    best_parts: dict[str, int] = {}
    for key in sorted(paths, key=lambda key: (-round(scores[key], 9), paths[key], key)):
        best_parts.setdefault(paths[key], key)
    ranked = []
    asked_weight = sum(word_weights.values()) + date_weight
    for path, key in list(best_parts.items())[:limit]:
        texts = {terms[number].text for number in found[key].terms}
        had_weight = sum(weight for word, weight in word_weights.items() if word in texts)
        had_weight += date_weight * closeness.get(path, 0)
        coverage = had_weight / asked_weight if asked_weight else 0.0
        excerpt = _best_excerpt(found[key], weights)
        is_whole = any(share == 1 for share, _ in _matched_names(found[key]))
        ranked.append(Ranked(path, scores[key], excerpt, coverage, key in exact, is_whole))
    return Ranking(ranked, word_weights)


def _matches(store: FullText, terms: list[Term], keys: list[int]) -> dict[int, Matches]:
    found = {key: Matches(*store.texts(key), [], []) for key in keys}
    for number, term in enumerate(terms):
        locate = store.identifier_places if term.role in ("piece", "symbol") else store.places
        for key, (in_names, in_body) in locate(term.match, keys).items():
            if term.role == "identifier":
                in_names = _spelled_at(term.text, found[key].names, in_names)
                in_body = _spelled_at(term.text, found[key].body, in_body)
            found[key].in_names.extend((offset, number) for offset in in_names)
            found[key].in_body.extend((offset, number) for offset in in_body)
    for matches in found.values():
        matches.in_body.sort()
    return found


def _spelled_at(identifier: str, text: str, offsets: list[int]) -> list[int]:
    """Keep the offsets of `get_user` itself, and drop those of "get user" and `get_user_id`."""
    whole = re.compile(rf"(?<![^\W_]_){re.escape(identifier)}(?!_?[^\W_])", re.IGNORECASE)
    return [offset for offset in offsets if whole.match(text, offset)]


def _is_spelled_out(found: Matches, terms: list[Term]) -> bool:
    """Say whether a part has every identifier and symbol of the question that any note has."""
    wanted = {n for n, term in enumerate(terms) if term.role in ("identifier", "symbol")}
    return bool(wanted) and wanted <= found.terms


def _weigh(
    store: FullText, asked: list[Term], total: int, guess: bool
) -> tuple[list[Term], list[float], dict[str, float]]:
    """Return the rarest terms that some note has, their weights, and the weight of every word."""
    weights = {}
    word_counts: Counter[str] = Counter()
    for wanted in asked:
        for term in chain([wanted], _guesses(store, wanted) if guess else ()):
            if count := store.count(term.match):
                if term.role in ("word", "piece"):
                    # A piece follows its word, and a common word is no rarer inside identifiers.
                    word_counts[term.text] = count = min(word_counts[term.text] + count, total)
                weights[term] = term.weight * _rarity(count, total)
                break
    terms = sorted(weights, key=weights.__getitem__, reverse=True)[:MOST_TERMS]
    words = [term for term in asked if term.role == "word"]
    word_weights = {w.text: w.weight * _rarity(word_counts[w.text], total) for w in words}
    return terms, [weights[term] for term in terms], word_weights


def _guesses(store: FullText, term: Term) -> Iterator[Term]:
    """Yield what may be meant by a word that no note has: it may be half typed, or mistyped."""
    word, weight = term.text, term.weight * GUESS
    if term.role != "word" or " " in word:
        return
    if len(word) >= 3:
        yield Term("word", word, f'"{word}"*', weight)
    if len(word) >= 5 and word.isalpha():
        from rapidfuzz.distance import OSA

        # A stem may lack the word's last letters.
        starts = [word[:end] for end in range(len(word), max(len(word) - 5, 4), -1)]
        stems = [stem for stem in store.stems(word[:2]) if len(stem) >= 5]
        for start in starts:
            if near := [stem for stem in stems if OSA.distance(start, stem, score_cutoff=1) <= 1]:
                yield Term("word", word, " OR ".join(f'"{stem}"*' for stem in near[:5]), weight)


def _rarity(count: float, total: int) -> float:
    """Return BM25's inverse document frequency."""
    return math.log(1 + (total - count + 0.5) / (count + 0.5))


def _closeness_in_time(
    periods: list[Period], days: Mapping[str, datetime.date]
) -> dict[str, float]:
    """Return how close, up to 1, each note from around the periods is to one of them."""
    if not periods:
        return {}
    near = {}
    for path, day in days.items():
        gap = min((period.days_to(day) for period in periods), key=abs)
        closeness = math.exp(-gap / DAYS_AFTER if gap > 0 else gap / DAYS_BEFORE)
        if closeness > 0.05:
            near[path] = closeness
    return near


def _shortlist(
    store: FullText,
    terms: list[Term],
    closeness: dict[str, float],
    factor_of: Callable[[str], float],
    size: int,
) -> dict[int, str]:
    """Choose the parts that are worth scoring, and return the path of each by its key."""
    matching = store.best(" OR ".join(term.match for term in terms), 10) if terms else []
    paths: dict[int, str] = {}
    parts: Counter[str] = Counter()
    for key, path in matching:
        if len(parts) >= (2 * size if closeness else size):
            break
        room = 2 * size if path in closeness else size
        if len(parts) < room and parts[path] < MOST_PARTS and factor_of(path):
            paths[key] = path
            parts[path] += 1
    by_date = sorted(filter(factor_of, closeness), key=lambda path: (-closeness[path], path))
    for path in by_date[:size]:
        if path not in parts and (key := store.first_key(path)):
            paths[key] = path
    return paths


def _score(found: Matches, weights: list[float], mean_size: float) -> float:
    """Add up a part's BM25 score, its best name and its best passages."""
    counts = [0] * len(weights)
    for _, term in found.in_body:
        counts[term] += 1
    damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * len(found.body) / mean_size)
    score = sum(
        weight * count * (SATURATION + 1) / (count + damping)
        for weight, count in zip(weights, counts, strict=True)
    )
    score += TITLE * _best_name(found, weights)
    for length, share in PASSAGES:
        score += share * _best_passage(found.in_body, weights, length)[0]
    return score


def _best_name(found: Matches, weights: list[float]) -> float:
    """Score the title or alias that matches best, and more so the more of it is asked for."""
    names = _matched_names(found)
    return max(((1 + share) * sum(weights[n] for n in terms) for share, terms in names), default=0)


def _matched_names(found: Matches) -> Iterator[tuple[float, set[int]]]:
    """Yield, for each title or alias that matches, the share of it that does and the terms."""
    for name in re.finditer(".+", found.names):
        if inside := [place for place in found.in_names if name.start() <= place[0] < name.end()]:
            words = [word for word in words_in(name[0].lower()) if word not in STOP_WORDS]
            matched_words = len({offset for offset, _ in inside})
            yield min(matched_words / max(len(words), 1), 1), {term for _, term in inside}


def _best_passage(places: list[Place], weights: list[float], length: int) -> tuple[float, int]:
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


def _best_excerpt(found: Matches, weights: list[float]) -> Excerpt:
    """Find the best passage of the body, or of the properties and addresses if only they match."""
    text, _, aside = found.body.partition(ASIDE)
    places = [place for place in found.in_body if place[0] < len(text)]
    only_aside_matches = bool(found.in_body) and not places and not found.in_names
    if only_aside_matches or not text:
        places = [(offset - len(text) - 1, term) for offset, term in found.in_body]
        text = aside
    _, start = _best_passage(places, weights, 2 * _LEAD_CHARS)
    passage = [place for place in places if start <= place[0] <= start + 2 * _LEAD_CHARS]
    rarest = max(passage, key=lambda place: weights[place[1]], default=(0, 0))
    return Excerpt(text, rarest[0], only_aside_matches)


def quote(excerpt: Excerpt) -> str:
    """Return one line of whole words from around the offset, with "…" wherever it was cut."""
    text, offset, _ = excerpt
    start = max(offset - _LEAD_CHARS, text.rfind("\n", 0, offset) + 1)
    starts_mid_line = start > 0 and text[start - 1] != "\n"
    if starts_mid_line and (space := re.search(rf"[ {GAP}]", text[start:offset])):
        start += space.end()
    line = one_line(text[start : start + 4 * SNIPPET_CHARS].replace(GAP, ""))
    if len(line) > SNIPPET_CHARS:
        last_space = line.rfind(" ", SNIPPET_CHARS - 30, SNIPPET_CHARS)
        line = line[: last_space if last_space > 0 else SNIPPET_CHARS] + "…"
    return f"…{line}" if starts_mid_line else line
