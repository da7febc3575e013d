"""The command `archive`."""

from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.core.base.errors import VaultkitError
from vaultkit.front.cli.options import DryRunOption, JsonOption, VaultOption
from vaultkit.front.cli.output import DONE, FOUND, finish, say
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.handoffs import ArchiveResult


app = typer.Typer()


@app.command(epilog="Example: vaultkit archive .")
def archive(
    repo: Annotated[
        str | None, typer.Argument(help="The repository to copy. Default: the one you are in.")
    ] = None,
    project: Annotated[
        str, typer.Option(metavar="NAME", help="The project to file it under. Default: its own.")
    ] = "",
    to: Annotated[
        str | None, typer.Option(metavar="DIR", help="Use this in place of the continuity folder.")
    ] = None,
    verify: Annotated[
        str | None, typer.Option(metavar="DIR", help="Check this archive, and write nothing.")
    ] = None,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Keep a verified copy of a repository. It holds a bundle, a ZIP and their checksums."""
    if verify and repo:
        raise VaultkitError(
            "usage", "Give either REPO or --verify DIR.", "See `vaultkit archive --help`."
        )
    if verify:
        result = Vault.verify_archive(verify)
    else:
        result = Vault(vault).archive(repo or ".", project=project, to=to, dry_run=dry_run)
    finish(result, as_json, _show_archive, FOUND if result.problems else DONE)


def _show_archive(result: "ArchiveResult") -> None:
    if result.dry_run:
        say(f"Would write {result.path}")
    elif result.verified:
        say(f"Verified {result.path}", color="green")
    else:
        say(f"Do not rely on {result.path}:", color="red")
        for problem in result.problems:
            say(f"  {problem}")
