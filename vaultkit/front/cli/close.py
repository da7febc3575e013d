"""The command `close`."""

from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.front.cli.options import DryRunOption, JsonOption, NoPushOption, VaultOption
from vaultkit.front.cli.output import finish, say
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.handoffs import CloseResult

app = typer.Typer()


@app.command(epilog='Example: vaultkit close "Fix checkout" --reason "The shop was sold"')
def close(
    handoff: Annotated[str, typer.Argument(help="The handoff's path, file name or task.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why it ends.")] = "",
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """End an open thread, so that briefs no longer list it. Its handoff is not changed."""
    result = Vault(vault).close(handoff, reason=reason, push=not no_push, dry_run=dry_run)
    finish(result, as_json, _show_closed)


def _show_closed(result: "CloseResult") -> None:
    if result.dry_run:
        say(f"Would close {result.closed}")
    elif result.landed:
        say(f"Closed {result.closed}")
    elif result.finished:
        say(f"Already closed: {result.closed}")
    else:
        say(f"Queued the closing of {result.closed}")
