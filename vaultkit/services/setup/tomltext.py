"""Adds, alters or removes one table of a TOML text, and keeps every other line.

tomlkit counts a comment above a table as part of the table before it, so it would move that
comment on an insertion and delete it on a removal. Whole lines are tried first for that reason.
"""

import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import tomlkit

from vaultkit.core.base.text import newline_of, split_lines


def with_table_changed(text: str, table: tuple[str, str], change: Callable[[Any], None]) -> str:
    """Apply a change that concerns only `table`.

    Raises ValueError if the text does not parse, or if no edit reads back as intended.
    """
    wanted = tomllib.loads(text)
    before = _comparable_settings(wanted, table)
    change(wanted)
    if _comparable_settings(wanted, table) == before:
        return text
    for edited in _attempts(text, table, wanted, change):
        with suppress(tomllib.TOMLDecodeError):
            if _comparable_settings(tomllib.loads(edited), table) == _comparable_settings(
                wanted, table
            ):
                return edited
    raise ValueError(f"[{'.'.join(table)}] cannot be edited safely in this layout")


def _attempts(
    text: str, table: tuple[str, str], wanted: dict[str, Any], change: Callable[[Any], None]
) -> Iterator[str]:
    group, name = table
    if name in wanted.get(group, {}):
        newline = newline_of(text)
        block = tomlkit.dumps({group: {name: wanted[group][name]}}).replace("\n", newline)
        if not text:
            yield block
        elif text.endswith("\n"):
            yield text + newline + block
        else:
            yield text + newline + newline + block
    else:
        yield without_table(text, table)
    document = tomlkit.parse(text)
    change(document)
    yield tomlkit.dumps(document)


def without_table(text: str, table: tuple[str, ...]) -> str:
    """Drop a table's header, its settings and the blank line above it. Comments stay."""
    names = r"\s*\.\s*".join(f"[\"']?{re.escape(name)}[\"']?" for name in table)
    kept: list[str] = []
    gap: list[str] = []
    is_ours = False
    for line in split_lines(text):
        if not line.strip() or line.lstrip().startswith("#"):
            gap.append(line)
            continue
        if line.lstrip().startswith("["):
            is_ours = bool(re.match(rf"\s*\[\s*{names}\s*[.\]]", line))
        if is_ours and gap and not gap[-1].strip():
            gap.pop()
        kept += gap
        if not is_ours:
            kept.append(line)
        gap = []
    return "".join(kept + gap)


def _comparable_settings(settings: dict[str, Any], table: tuple[str, str]) -> object:
    """Return settings in a form to compare: an empty group is no group, and NaN equals itself."""

    def comparable(value: object) -> object:
        if isinstance(value, dict):
            return {key: comparable(item) for key, item in value.items()}
        return list(map(comparable, value)) if isinstance(value, list) else repr(value)

    return comparable({table[0]: {}} | settings)
