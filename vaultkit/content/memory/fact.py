"""A fact's frontmatter in both of Claude Code's forms, and whether it is about one machine."""

import datetime
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from vaultkit.core.base.dates import written_date
from vaultkit.core.base.text import decode, readable, split_lines
from vaultkit.core.notes.names import stem_of
from vaultkit.core.notes.properties import BadFrontmatter, parse_properties, split_frontmatter

_FIELD = re.compile(r"([ \t]*+)([\w-]++):[ \t]++(\S.*)")
# Indentation, the space after a key, and what follows `---`: the spaces that YAML gives a meaning.
_PASTED_SPACES = re.compile(r"(?m)^[ \xa0]*+(?:[\w-]++:?[ \xa0]*+)?")
SCOPE_KEY = "scope"
THIS_MACHINE, ALL_MACHINES = "this-machine", "all-machines"
_COMPUTER = (
    r"(?:machine|computer|mac|macbook|imac|laptop|notebook pc|pc|workstation|desktop|box|host)"
)
_KIND = r"(?:local|dev|development|particular|work|home|linux|windows|wsl|ubuntu|macos|intel|m\d)"
# "This machine learning model" and "this desktop app" are not about a computer.
_OTHER_MEANING = (
    r"(?! (?:learning|translation|readable|app|application|model|plot|shadow|name)s?\b)"
)
_ABOUT_THIS_MACHINE = re.compile(
    rf"\b(?:this|the current) (?:{_KIND} ){{0,2}}{_COMPUTER}\b{_OTHER_MEANING}"
    r"|^(?:(?:feedback|reference|project|user) )?(?:machine|host) (?:specific|local)\b"
)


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


def is_about_one_machine(name: str, data: bytes) -> bool:
    """Say whether a fact holds only where it was written.

    Its `scope` decides. Without one, its file name, `name` or `description` must say so.
    """
    fields = fact_fields(decode(data))
    scope = re.sub(r"[\s_]+", "-", fields.get(SCOPE_KEY, "").strip().lower())
    if scope in (THIS_MACHINE, ALL_MACHINES):
        return scope == THIS_MACHINE
    labels = (stem_of(name), fields.get("name", ""), fields.get("description", ""))
    words = (re.sub(r"[\s_-]+", " ", label[:2000].lower()) for label in labels)
    return any(map(_ABOUT_THIS_MACHINE.search, words))
