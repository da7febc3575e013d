"""The command `dismiss`."""

from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.front.cli.options import DryRunOption, JsonOption, NoPushOption, VaultOption
from vaultkit.front.cli.output import finish, say
from vaultkit.front.cli.written import say_written
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.checks import DismissResult


app = typer.Typer()


@app.command(epilog="Example: vaultkit dismiss orphan Inbox.md --until 2030-01-31")
def dismiss(
    code: Annotated[str, typer.Argument(metavar="CODE", help="The finding's code.")],
    subject: Annotated[
        str,
        typer.Argument(metavar="PATH|MACHINE", help="Its path, its target, or a machine's name."),
    ],
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="The last day of silence. Default: no end.")
    ] = None,
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Silence one finding. It is noted in vaultkit.toml, committed and pushed."""
    result = Vault(vault).dismiss(code, subject, until=until, push=not no_push, dry_run=dry_run)
    finish(result, as_json, _show_dismissed)


def _show_dismissed(result: "DismissResult") -> None:
    verb = "Would dismiss" if result.dry_run else "Dismissed"
    ending = f" until {result.until}" if result.until else ""
    say(f"{verb} {result.code} for {result.subject}{ending}.")
    say_written(result)
