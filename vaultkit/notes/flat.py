"""A short cut for the plain frontmatter that most notes have. YAML takes five times as long."""

import re
from typing import Any

from vaultkit.notes.properties import parse_properties

_MOST_CHARS = 5000
_WORDS = r"\w(?:[\w./()+'-]++|:(?=[\w/])| ++(?=[\w(]))*+"
_VALUE = rf'{_WORDS}|"[\w !#-\[\]-~]*+"'
_ENTRY = re.compile(
    rf"\n*+(\w[\w-]{{0,99}}+):(?: ++({_VALUE}) *+\n| ++\[((?:\w[\w/-]*+(?:, ?(?=\w))?)*+)\] *+\n"
    rf"| *+\n((?:( *+)-(?: ++(?:{_VALUE}))? *+\n(?:\5-(?: ++(?:{_VALUE}))? *+\n)*+)?))"
)


def quick_properties(block: str) -> dict[str, Any]:
    """Return what `parse_properties` would, for a block whose lines end in line feeds."""
    properties: dict[str, Any] = {}
    position = 0
    while len(block) <= _MOST_CHARS and (entry := _ENTRY.match(block, position)):
        key, value, inline, items, _ = entry.groups()
        if items:
            properties[key] = [item.strip()[1:].lstrip().strip('"') for item in items.splitlines()]
        elif inline is not None:
            properties[key] = inline.replace(",", " ").split()
        else:
            properties[key] = (value or "").strip('"')
        position = entry.end()
    return parse_properties(block) if block[position:].strip("\n") else properties
