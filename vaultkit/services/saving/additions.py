"""Joins what two writers added to the end of one note, so that each addition stays whole."""


def both_additions(base: bytes | None, first: bytes | None, second: bytes | None) -> bytes | None:
    """Join two versions of a note that each only add to its end. Otherwise return None."""
    if not base or not first or not second:
        return None
    if not (first.startswith(base) and second.startswith(base)):
        return None
    addition = second.removeprefix(base)
    if second.startswith(first):
        return second
    return first if addition in first.removeprefix(base) else first + addition
