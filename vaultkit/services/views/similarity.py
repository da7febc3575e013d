"""How alike two notes are, by the rare words that they share."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Set

_WORD = re.compile(r"\w{3,}")


def words_of(texts: Iterable[str]) -> set[str]:
    return set(_WORD.findall(" ".join(texts).lower()))


class Rarity(dict[str, float]):
    """Each word's weight, which is higher the fewer of some notes have it."""

    def __init__(self, notes: Collection[Set[str]]) -> None:
        self.counts, self._total = Counter(word for words in notes for word in words), len(notes)

    def __missing__(self, word: str) -> float:
        weight = self[word] = math.log(1 + (self._total + 1) / (self.counts[word] + 1))
        return weight

    def similarity(self, one: Set[str], other: Set[str]) -> float:
        """Return 0 for notes that share no word, and 1 for those that have the same."""
        shared = self._weight(one & other)
        return shared and shared / math.sqrt(self._weight(one) * self._weight(other))

    def _weight(self, words: Set[str]) -> float:
        return math.fsum(map(self.__getitem__, words))
