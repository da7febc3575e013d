"""A fact's frontmatter, in both of Claude Code's forms."""

import datetime
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from vaultkit.dates import written_date
from vaultkit.notes.properties import BadFrontmatter, parse_properties, split_frontmatter
from vaultkit.text import decode, readable, split_lines

_FIELD = re.compile(r"([ \t]*+)([\w-]++):[ \t]++(\S.*)")
# Indentation, the space after a key, and what follows `---`: the spaces that YAML gives a meaning.
_PASTED_SPACES = re.compile(r"(?m)^[ \xa0]*+(?:[\w-]++:?[ \xa0]*+)?")


def fact_fields(text: str) -> dict[str, str]:
    """Return the top-level fields, and those under `metadata:` that they lack, all as text."""
    block, _ = split_fact(text)
    return dict(_fields(block)) if block else {}


def split_fact(text: str) -> tuple[str | None, str]:
    """Return a fact's frontmatter, or None without any, and its body.

    Unlike Obsidian, an agent also reads frontmatter that follows a blank line, or was pasted with
    no-break spaces.
    """
    plain = text
    if "\xa0" in text:
        plain = _PASTED_SPACES.sub(lambda found: found[0].replace("\xa0", " "), text)
    block, body = split_frontmatter(plain.lstrip())
    return block, text if block is None else text[len(text) - len(body) :]


@lru_cache(maxsize=8192)  # one `check` asks for each fact's fields several times
def _fields(block: str) -> dict[str, str]:
    try:
        values = parse_properties(block)
    except BadFrontmatter:
        return _line_by_line(readable(block))
    nested = values.get("metadata")
    flat = {**nested, **values} if isinstance(nested, dict) else values
    return {key: _as_text(value) for key, value in flat.items() if not isinstance(value, dict)}


def names_of(name: str, data: bytes) -> list[str]:
    """List the names by which an entry may link to a fact: its file's, and its `name:`."""
    alias = fact_fields(decode(data)).get("name")
    return [name, f"{alias}.md"] if alias else [name]


def expiry_of(fields: dict[str, str]) -> tuple[str, datetime.date | None]:
    """Return `expires` as written, and its day. A date that could be either of two has none."""
    written = next((value for key, value in fields.items() if key.lower() == "expires"), "")
    with suppress(ValueError):
        return written, datetime.date.fromisoformat(written[:10])  # also 9999-12-31
    return written, written_date(written)


def _as_text(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _line_by_line(block: str) -> dict[str, str]:
    """Read fields that are not valid YAML, as when an agent left a colon unquoted."""
    fields: dict[str, str] = {}
    for line in split_lines(block):
        if match := _FIELD.match(line.rstrip()):
            indent, key, value = match.groups()
            if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
                value = value[1:-1]
            if not indent or key not in fields:
                fields[key] = value
    return fields
