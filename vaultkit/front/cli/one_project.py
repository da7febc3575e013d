"""What `check` and `fix` share: each covers a whole vault, or one project without a vault."""

import shlex
from typing import Annotated

import typer

from vaultkit.core.base.errors import VaultkitError
from vaultkit.vault import Vault

OneProjectOption = Annotated[
    str | None,
    typer.Option(
        metavar="DIR",
        help="Just this project's agent memory and instruction files. Needs no vault.",
    ),
]


def whole_vault(given: str | None) -> Vault:
    """Open the vault. Someone who has none is told that one project needs none."""
    try:
        return Vault(given)
    except VaultkitError as error:
        if error.code != "no-vault" or given is not None:
            raise
        fix = f"{error.fix} For the project that you are in, `--repo .` needs no vault."
        raise VaultkitError(error.code, error.message, fix) from error


def check_command(repo: str | None) -> str:
    """Return the `check` that covers this project, or else the whole vault."""
    return "vaultkit check" if repo is None else f"vaultkit check --repo {shlex.quote(repo)}"
