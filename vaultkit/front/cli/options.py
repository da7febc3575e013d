"""Options that many commands take."""

from typing import Annotated

import typer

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


IncludeOption = Annotated[
    list[str] | None,
    typer.Option(metavar="PATH", help="Also commit this file, or this folder's changes."),
]


ProjectOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The project. Default: the repository's.")
]


RepoOption = Annotated[
    str | None, typer.Option(metavar="DIR", help="The repository. Default: the one you are in.")
]
