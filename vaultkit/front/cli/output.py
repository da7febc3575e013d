"""How a result reaches the user: text or JSON, and the exit code."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TextIO, TypeVar

import typer

from vaultkit.core.base.results import to_plain

T = TypeVar("T")

SCHEMA = 1
DONE, FOUND, REFUSED, UNFINISHED, CRASHED = range(5)
INTERRUPTED = 130
# A title or file name must not be able to move the cursor or retitle the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "", *, color: str | None = None, stream: TextIO | None = None) -> None:
    """Print a line of text, to stdout unless another stream is given."""
    stream = stream or sys.stdout
    text = _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))
    if color and stream.isatty() and not os.environ.get("NO_COLOR"):
        text = typer.style(text, fg=color)
    _write(stream, text)


def print_json(values: dict[str, Any]) -> None:
    _write(sys.stdout, json.dumps({"schema": SCHEMA, **values}, default=to_plain))


def _write(stream: TextIO, line: str) -> None:
    """Print a line. The work is done by now, so a failure here must not change the exit code."""
    try:
        stream.write(line + "\n")
        stream.flush()
    except OSError as error:
        # A reader that has seen enough, as in `vaultkit check | head`, is no failure.
        is_quiet = isinstance(error, BrokenPipeError) or stream is sys.stderr
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not is_quiet:
            print_to_stderr_instead(f"cannot be written: {error.strerror}")
            _write(sys.stderr, line)


def print_to_stderr_instead(why: str) -> None:
    """Send the rest of the output to stderr, so that the user still learns what was saved."""
    sys.stdout = sys.stderr
    warn([f"Standard output {why}. The result follows here."])


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"warning: {warning}", color="yellow", stream=sys.stderr)


def finish(
    result: T,
    as_json: bool,
    render: Callable[[T], None],
    code: int | None = None,
    *,
    warnings: tuple[str, ...] = (),
) -> NoReturn:
    """Print a result, with its own warnings and these. Exit 3 if it is not `finished`."""
    if as_json:
        values = to_plain(result)
        if warnings:
            values["warnings"] = (*warnings, *values["warnings"])
        print_json(values)
    else:
        render(result)
        warn((*warnings, *getattr(result, "warnings", ())))
    if code is None:
        code = DONE if getattr(result, "finished", True) else UNFINISHED
    raise typer.Exit(code)
