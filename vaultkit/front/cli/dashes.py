"""Lets a command's text start with a dash, as a bullet or a search for `-rf` does."""

import re
from typing import Any

from typer.core import TyperCommand

# Options are `-h` and `--name`, with no space before any `=`. A number may be an option's value.
_NO_OPTION = re.compile(r"-(?!h\Z|\d+\Z)[^-]|---|--[^=]*\s")
_SHIELD = "\0"  # no argument of a process can hold one


class TextCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        shielded = [_SHIELD + arg if _NO_OPTION.match(arg) else arg for arg in args]
        rest = super().parse_args(ctx, shielded)
        ctx.params = {name: _bare(value) for name, value in ctx.params.items()}
        return rest


def _bare(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_bare(item) for item in value]
    return value.removeprefix(_SHIELD) if isinstance(value, str) else value
