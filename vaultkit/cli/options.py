"""Options that many commands take."""

import sys
from typing import Annotated

import typer

from vaultkit.errors import VaultkitError
from vaultkit.files import MAX_NOTE_BYTES, read_note, typed_path
from vaultkit.text import decode, readable

VaultOption = Annotated[
    str | None,
    typer.Option(
        "--vault",
        metavar="PATH",
        help="The vault. Default: VAULTKIT_VAULT, the enclosing vault, this machine's default.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
DryRunOption = Annotated[
    bool, typer.Option("--dry-run", help="Say what would change, and write nothing.")
]
NoPushOption = Annotated[bool, typer.Option("--no-push", help="Commit, but use no network.")]


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def read_text(file: str) -> str:
    """The text of a file, or of stdin for `-`, whatever the locale."""
    try:
        if file == "-":
            return readable(decode(sys.stdin.buffer.read(MAX_NOTE_BYTES + 1)))
        return readable(decode(read_note(typed_path(file))))
    except OSError as error:
        raise VaultkitError(
            "bad-file", f"{file} cannot be read: {error.strerror}.", "Check the path and its size."
        ) from error
