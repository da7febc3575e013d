"""How a result reaches the user: text or JSON, and the exit code."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TextIO, TypeVar

import typer

from vaultkit.results import to_plain

T = TypeVar("T")

SCHEMA = 1
DONE, FOUND, REFUSED, UNFINISHED, CRASHED = range(5)
# A title or file name must not be able to move the cursor or retitle the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "", *, color: str | None = None, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    text = _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))
    if color and stream.isatty() and not os.environ.get("NO_COLOR"):
        text = typer.style(text, fg=color)
    _write(stream, text)


def print_json(values: dict[str, Any]) -> None:
    _write(sys.stdout, json.dumps({"schema": SCHEMA, **values}, default=to_plain))


def _write(stream: TextIO, line: str) -> None:
    try:
        stream.write(line + "\n")
        stream.flush()
    except BrokenPipeError:  # `vaultkit check | head` must keep its exit code
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"warning: {warning}", color="yellow", stream=sys.stderr)


def finish(
    result: T, as_json: bool, render: Callable[[T], None], code: int | None = None
) -> NoReturn:
    """Print a result and its `warnings`. Exit 3 when it says that it is not `finished`."""
    if as_json:
        print_json(to_plain(result))
    else:
        render(result)
        warn(getattr(result, "warnings", ()))
    if code is None:
        code = DONE if getattr(result, "finished", True) else UNFINISHED
    raise typer.Exit(code)
