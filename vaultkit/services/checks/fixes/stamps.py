"""Sets a few of a fact's properties, and leaves every other byte of it alone."""

import re

from vaultkit.content.memory.fact import fact_fields, split_fact
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.text import decode, encode, newline_of, readable, split_lines
from vaultkit.core.notes.properties import dump_properties

_METADATA = re.compile(r"metadata:\s*$")


def with_properties(name: str, data: bytes, values: dict[str, str]) -> bytes:
    """Set properties where the fact has them. New ones go under `metadata` if it has that."""
    text = decode(data)
    newline = newline_of(text)
    block, body = split_fact(text)
    if block is None:
        opening, lines, closing = f"---{newline}", [], f"---{newline}"
    else:
        opening, *lines, closing = split_lines(text[: len(text) - len(body)])
        while not opening.strip():  # blank lines before the first `---`
            opening += lines.pop(0)
    for key, value in values.items():
        start, end, indent = _place_of(lines, key)
        written = split_lines(dump_properties({key: value}))
        lines[start:end] = [indent + line.replace("\n", newline) for line in written]
    result = "".join((opening, *lines, closing, body))
    before, after = fact_fields(readable(text)), fact_fields(readable(result))
    kept = all(after.get(key) == before[key] for key in before.keys() - values.keys())
    if not kept or not values.keys() <= after.keys():
        raise VaultkitError(
            "bad-file",
            f"The properties of {name} are laid out in a way that cannot be added to safely.",
            "Write them as one `key: value` a line, then run the command again.",
        )
    return encode(result, like=data)


def _place_of(lines: list[str], key: str) -> tuple[int, int, str]:
    """Return the lines that a property takes, or the empty place for it, and its indentation."""
    metadata = next((n for n, line in enumerate(lines) if _METADATA.match(line)), None)
    scopes = [(0, len(lines), "")]
    if metadata is not None:
        end = _end_of_value(lines, metadata)
        indent = _indent(lines[metadata + 1]) if end > metadata + 1 else "  "
        scopes.append((metadata + 1, end, indent))
    for start, end, indent in scopes:
        for number in range(start, end):
            if lines[number].startswith(f"{indent}{key}:"):
                return number, _end_of_value(lines, number), indent
    _, end, indent = scopes[-1]
    return end, end, indent


def _end_of_value(lines: list[str], start: int) -> int:
    """Return the line after a property, whose value may go on in deeper lines or as a list."""
    own = _indent(lines[start])
    end = start + 1
    for number in range(start + 1, len(lines)):
        line = lines[number]
        if line.strip():
            if len(_indent(line)) <= len(own) and not line.startswith(f"{own}- "):
                break
            end = number + 1
    return end


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
