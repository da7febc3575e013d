"""Reading and editing vaultkit's versioned TOML files."""

import json
import sys
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.statefile import Damaged, checked_format
from vaultkit.core.base.text import decode, encode, has_stray_bytes, newline_of, stand_in


def parse_toml(data: bytes, name: object, known_format: int) -> dict[str, Any]:
    return parse_versioned(data, name, known_format)[1]


def parse_versioned(data: bytes, name: object, known_format: int) -> tuple[int, dict[str, Any]]:
    """Return the file's format, and its other keys."""
    if found_instead := stand_in(data):
        problem = f"{name} cannot be read: {found_instead.cause}."
        raise VaultkitError("bad-config", problem, found_instead.fix)
    try:
        values = tomllib.loads(decode(data).replace("\r\n", "\n").replace("\r", "\n"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise VaultkitError(
            "bad-config", f"{name} is not valid TOML: {error}.", "Correct that line."
        ) from error
    if has_stray_bytes(json.dumps(values, ensure_ascii=False, default=str)):
        raise VaultkitError("bad-config", f"A value in {name} is not UTF-8.", "Save it as UTF-8.")
    try:
        return checked_format(values.pop("format", 1), known_format, name), values
    except Damaged as error:
        raise VaultkitError(
            "bad-config", f"`format` in {name} is not a version.", f"Set format = {known_format}."
        ) from error


def edit_toml(data: bytes, values: Mapping[str, object]) -> bytes:
    """Set keys, or remove them with None, keeping comments, order and line ends."""
    import tomlkit

    text = decode(data)
    newline = newline_of(text)
    document = tomlkit.parse(text.replace(newline, "\n"))
    for key, value in values.items():
        if value is None:
            document.pop(key, None)
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            rows = tomlkit.array().multiline(True)
            for row in value:
                table = tomlkit.inline_table()
                table.update(row)
                rows.append(table)
            document[key] = rows
        elif document.get(key) != value:
            document[key] = value
    return encode(tomlkit.dumps(document).replace("\n", newline), like=data)


def merge_toml(base: bytes, ours: bytes, theirs: bytes, by_line: bytes | None) -> bytes | None:
    """Merge two settings files by key, and lists by item. Return None if one key has two values.

    `by_line` is their merge as plain text. It has both sides' comments, so it is preferred where
    it holds the same values.
    """
    if theirs in (base, ours) or ours == base:
        return theirs if ours == base else ours
    try:
        old, mine, other = (parse_toml(data, "", sys.maxsize) for data in (base, ours, theirs))
    except VaultkitError:
        return None
    changes: dict[str, object] = {}
    for key in [*other, *(key for key in old if key not in other)]:
        was, here, there = old.get(key), mine.get(key), other.get(key)
        if there in (was, here):
            continue
        if isinstance(here, list) and isinstance(there, list):
            was = was if isinstance(was, list) else []
            kept = [item for item in here if item in there or item not in was]
            changes[key] = kept + [item for item in there if item not in (*here, *was)]
        elif here == was:
            changes[key] = there
        else:
            return None
    merged = edit_toml(ours, changes)
    with suppress(VaultkitError):
        if by_line and parse_toml(by_line, "", sys.maxsize) == parse_toml(merged, "", sys.maxsize):
            return by_line
    return merged
