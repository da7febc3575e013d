"""Reading and editing vaultkit's versioned TOML files."""

import tomllib
from collections.abc import Mapping
from typing import Any

from vaultkit.errors import VaultkitError, future_format
from vaultkit.text import decode, encode, newline_of, readable


def parse_toml(data: bytes, name: object, known_format: int) -> dict[str, Any]:
    try:
        values = tomllib.loads(readable(decode(data)).replace("\r\n", "\n").replace("\r", "\n"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise VaultkitError(
            "bad-config", f"{name} is not valid TOML: {error}.", "Correct that line."
        ) from error
    found = values.pop("format", 1)
    if type(found) is not int or found < 1:
        raise VaultkitError(
            "bad-config", f"`format` in {name} is not a version.", f"Set format = {known_format}."
        )
    if found > known_format:
        raise future_format(name, found, known_format)
    return values


def edit_toml(data: bytes, values: Mapping[str, object]) -> bytes:
    """Set keys, keeping comments, order and line ends. A list of dicts gets a line for each."""
    import tomlkit

    text = decode(data)
    newline = newline_of(text)
    document = tomlkit.parse(text.replace(newline, "\n"))
    for key, value in values.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            rows = tomlkit.array().multiline(True)
            for row in value:
                table = tomlkit.inline_table()
                table.update(row)
                rows.append(table)
            document[key] = rows
        elif document.get(key) != value:
            document[key] = value
    return encode(tomlkit.dumps(document).replace("\n", newline), like=data)
