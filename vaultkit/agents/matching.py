"""Decides which recorded notes a prompt clearly concerns. Silence is the usual answer.

A note is known by the words of its summary and of its body. A prompt concerns it when they share
telling words: ones that few of the project's other notes use, and that are no everyday words.
"""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from vaultkit.agents.everyday import EVERYDAY_WORDS
from vaultkit.search.english import STOP_WORDS

MAX_MATCHES = 3
# The weights and limits were chosen on the tuning half of benchmarks/prompts.toml.
_EVERYDAY_WEIGHT = 0.35
_BODY_WEIGHT = 0.3
_SUBJECT_BONUS = 0.5
_MIN_SCORE = 1.2
_MIN_SHARE = 0.35
_MIN_SHARE_OF_BEST = 0.75
# A long prompt shares words with every note by chance, so it is judged a passage at a time.
_PASSAGE_WORDS = 14
_MAX_PROMPT_CHARS = 4_000
# Anything longer is a hash or a key, which has no place in a cache.
_MAX_WORD_CHARS = 24

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ENDING = re.compile(r"(?:(?<=...)(?:ation|ing|ion|ed|ly)|(?<=..[^s]))s?$")


class Vocabulary(NamedTuple):
    """A note's distinct word stems. Each string has a space on both sides of every stem."""

    subject: str
    summary: str
    body: str


def vocabulary(subject: str, summary: str, body: str) -> Vocabulary:
    """`subject` is a title, or the few words that say what the note is about."""
    return Vocabulary(_spaced(subject), _spaced(f"{subject} {summary}"), _spaced(body))


def concerned(prompt: str, notes: Sequence[Vocabulary]) -> list[int]:
    """Return the positions of the notes that the prompt concerns, the best match first."""
    stems = list(_stems(prompt[:_MAX_PROMPT_CHARS]))
    everyday = {_stem(word) for word in EVERYDAY_WORDS}
    presence = {stem: _presence(stem, notes) for stem in set(stems)}
    weights = {}
    for stem, holders in presence.items():
        weights[stem] = _rarity(sum(holders.values()), len(notes))
        if stem in everyday:
            weights[stem] *= _EVERYDAY_WEIGHT

    best: dict[int, float] = {}
    for passage in _passages(stems):
        needed = max(_MIN_SCORE, _MIN_SHARE * sum(weights[stem] for stem in passage))
        for position in {position for stem in passage for position in presence[stem]}:
            score = sum(weights[stem] * presence[stem].get(position, 0) for stem in passage)
            # One word can be enough, when it is all that the note is about.
            subject = set(notes[position].subject.split()) - everyday
            if subject and subject <= passage:
                score += _SUBJECT_BONUS
            is_in_summary = any(presence[stem].get(position) == 1 for stem in passage)
            if score >= needed and is_in_summary:
                best[position] = max(score, best.get(position, 0))
    ranked = sorted(best, key=lambda position: (-best[position], position))[:MAX_MATCHES]
    return [each for each in ranked if best[each] >= _MIN_SHARE_OF_BEST * best[ranked[0]]]


def _presence(stem: str, notes: Sequence[Vocabulary]) -> dict[int, float]:
    """Map the position of each note that has the stem to how much it counts there."""
    spaced = f" {stem} "
    found = {}
    for position, note in enumerate(notes):
        if spaced in note.summary:
            found[position] = 1.0
        elif spaced in note.body:
            found[position] = _BODY_WEIGHT
    return found


def _rarity(holders: float, notes: int) -> float:
    """Return 1 for a word in at most one note, and less the more notes have it."""
    # A handful of notes cannot show that a word is common.
    size = max(notes, 20) + 1
    return math.log(size / max(holders, 1)) / math.log(size)


def _passages(stems: list[str]) -> Iterator[set[str]]:
    step = _PASSAGE_WORDS // 2
    for start in range(0, max(len(stems) - step, 1), step):
        yield set(stems[start : start + _PASSAGE_WORDS])


def _spaced(text: str) -> str:
    return f" {' '.join(sorted(set(_stems(text))))} "


def _stems(text: str) -> Iterator[str]:
    for run in re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text)):
        words = [run, *_HUMP.split(run)] if run.isascii() else _split_unspaced(run)
        for word in dict.fromkeys(word.casefold() for word in words):
            if 1 < len(word) <= _MAX_WORD_CHARS and word not in STOP_WORDS and not word.isdigit():
                yield _stem(word)


def _split_unspaced(run: str) -> list[str]:
    """Cut text in a script that puts no space between words into pairs of characters."""
    from vaultkit.search.tokens import _UNSPACED as UNSPACED

    words = re.findall(f"[^{UNSPACED}]+", run)
    for part in re.findall(f"[{UNSPACED}]+", run):
        words += (first + second for first, second in pairwise(part))
    return words


def _stem(word: str) -> str:
    """Give the usual forms of an English word one spelling, which need not be a word."""
    stem = _ENDING.sub("", word, count=1)
    if len(stem) > 3 and stem[-1] == stem[-2]:
        return stem[:-1]
    if len(stem) > 3:
        return re.sub("(?:ate|ie|[eiy])$", "", stem)
    return stem
