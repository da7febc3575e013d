"""The markers that git leaves in a file when it cannot merge two versions."""

import re

from vaultkit.core.notes.blocks import code_blocks

_OPENING = "<<<<<<<"
_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |$)|^={7}$", re.MULTILINE)


def conflict_marker_line(text: str) -> int | None:
    """Return the number of the line at which the first conflict opens, or None if there is none.

    A conflict has all three markers, in order. One that opens in a code block does not count,
    because notes about git quote them there.
    """
    if _OPENING not in text:
        return None
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    quoted = {
        marker.start()
        for start, end in code_blocks(text)
        for marker in _MARKER.finditer(text, start, end)
    }
    opening = None
    has_divider = False
    for marker in _MARKER.finditer(text):
        if marker[0].startswith("<"):
            if opening is None and marker.start() not in quoted:
                opening = marker.start()
        elif marker[0].startswith("="):
            has_divider = opening is not None
        elif opening is not None and has_divider:
            return text.count("\n", 0, opening) + 1
    return None
