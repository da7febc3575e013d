"""A candidate for one of the vault's parts, and the choice between several."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

_SHOWN = 5
# A sure candidate scores this many times as much as the next one.
_LEAD = 1.5


class Contender(NamedTuple):
    """A note or folder that may play a part, with the evidence for it in words."""

    path: str
    reason: str


@dataclass(frozen=True)
class Guess:
    """The candidates for one part, the likeliest first. Only a sure guess is ever adopted."""

    candidates: tuple[Contender, ...] = ()
    is_sure: bool = False

    @property
    def found(self) -> str | None:
        return self.candidates[0].path if self.is_sure else None


def choose(scored: Iterable[tuple[float, Contender]], enough: float) -> Guess:
    """Rank candidates. The best is sure if it scores `enough` and is well ahead of the next."""
    ranked = sorted(scored, key=lambda pair: (-pair[0], pair[1].path))
    best, second, *_ = [*(score for score, _ in ranked), 0.0, 0.0]
    shown = tuple(candidate for score, candidate in ranked[:_SHOWN] if score * 4 >= best)
    return Guess(shown, is_sure=best >= enough and best >= second * _LEAD)
