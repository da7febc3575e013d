"""Reads the text that a command is given: as an argument, in a file, or on stdin."""

import os
import sys
from dataclasses import dataclass

from vaultkit.core.base.arguments import require_utf8
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import MAX_NOTE_BYTES, read_note, typed_path
from vaultkit.core.base.text import decode, has_stray_bytes

STDIN = "-"


@dataclass(frozen=True)
class Typed:
    """The text, with a warning if the file or stdin was empty."""

    text: str
    warnings: tuple[str, ...] = ()


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def from_argument(argument: str, encoding: str | None = None) -> Typed:
    """Return the argument itself, or stdin if the argument is `-`."""
    if argument == STDIN:
        return from_file(STDIN, encoding)
    if not has_stray_bytes(argument):
        return Typed(argument)
    return Typed(_decoded(os.fsencode(argument), "The text", encoding))


def from_file(file: str, encoding: str | None = None) -> Typed:
    """Return the text of a file, or of stdin for `-`, whatever the locale."""
    name = "Standard input" if file == STDIN else file
    if file == STDIN and sys.stdin is None:
        raise VaultkitError(
            "bad-file", f"{name} is closed.", "Pipe the text in, or give it in place of `-`."
        )
    try:
        if file == STDIN:
            data = sys.stdin.buffer.read(MAX_NOTE_BYTES + 1)
        else:
            data = read_note(typed_path(file))
    except OSError as error:
        raise VaultkitError(
            "bad-file", f"{name} cannot be read: {error.strerror}.", "Give a text file's path."
        ) from error
    if not data.strip():
        return Typed("", (f"{name} was empty.",))
    return Typed(_decoded(data, name, encoding))


def _decoded(data: bytes, name: str, encoding: str | None) -> str:
    if encoding is None:
        return require_utf8(decode(data), name)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise VaultkitError(
            "bad-encoding",
            f"There is no text encoding named {encoding!r}.",
            "Give a name such as cp1251, shift_jis or utf-16.",
        ) from error
    except ValueError as error:
        raise VaultkitError(
            "bad-encoding",
            f"{name} is not valid {encoding}: {error}.",
            "Give --encoding the one that it was saved in.",
        ) from error
