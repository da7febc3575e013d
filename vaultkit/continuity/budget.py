"""Fits the parts of a brief into a number of characters, and says what had to go."""

from collections.abc import Sequence
from dataclasses import dataclass

NEVER_CUT = 0
_CUT = "[…]"
_SMALLEST_PIECE = 60
_MAX_NAMED = 12


@dataclass(frozen=True)
class Part:
    """`name` says where to find the text if it is left out. A lower `rank` is kept first."""

    name: str
    heading: str
    text: str
    rank: int
    keep_end: bool = False


@dataclass(frozen=True)
class Fitted:
    text: str
    shown: dict[Part, str]
    left_out: tuple[str, ...]


def length(text: str) -> int:
    """As Claude Code counts, in UTF-16 units."""
    return len(text.encode("utf-16-le", "replace")) // 2


def fit(parts: Sequence[Part], budget: int) -> Fitted:
    """Longer than the budget only when the parts that are never cut are."""
    room = budget
    while True:
        fitted = _assemble(parts, _share_out(parts, room))
        excess = length(fitted.text) - budget
        if excess <= 0 or room <= 0:
            return fitted
        room -= excess


def _share_out(parts: Sequence[Part], room: int) -> dict[Part, str]:
    """First a share for each, so that one long note cannot starve the rest; then by rank."""
    shown = {part: part.text for part in parts if part.rank == NEVER_CUT}
    left = room - sum(_cost(part, text) for part, text in shown.items())
    others = sorted((part for part in parts if part not in shown), key=lambda part: part.rank)
    for share in (max(left // 8, 400), room):
        for part in others:
            held = _cost(part, shown[part]) if part in shown else 0
            piece = _piece(part, min(share, left + held) - _cost(part, ""))
            if piece is not None and _cost(part, piece) >= held:
                shown[part] = piece
                left -= _cost(part, piece) - held
    return shown


def _cost(part: Part, text: str) -> int:
    return length(part.heading) + length(text) + 3


def _piece(part: Part, room: int) -> str | None:
    if len(part.text) <= room and length(part.text) <= room:
        return part.text
    room -= len(_CUT) + len("\n\n```")
    if room < _SMALLEST_PIECE:
        return None
    text = (part.text[::-1] if part.keep_end else part.text)[:room]
    while (excess := length(text) - room) > 0:
        text = text[: -(excess + 1) // 2]
    end = next((at for gap in "\n " if (at := text.rfind(gap)) > len(text) // 2), len(text))
    text = text[:end].rstrip()
    fence = "```" if text.count("```") % 2 else ""
    pieces = (_CUT, fence, text[::-1]) if part.keep_end else (text, fence, _CUT)
    return "\n".join(filter(None, pieces))


def _assemble(parts: Sequence[Part], shown: dict[Part, str]) -> Fitted:
    blocks = [f"{part.heading}\n{shown[part]}".strip() for part in parts if part in shown]
    lost = sorted((part for part in parts if shown.get(part) != part.text), key=lambda p: p.rank)
    names = tuple(f"part of {part.name}" if part in shown else part.name for part in lost)
    if names:
        more = f"; and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
        blocks.append(f"Left out to fit the budget: {'; '.join(names[:_MAX_NAMED])}{more}.")
    return Fitted("\n\n".join(blocks), shown, names)
