"""The command `link`."""

from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.front.cli.options import (
    DryRunOption,
    IncludeOption,
    JsonOption,
    NoPushOption,
    VaultOption,
)
from vaultkit.front.cli.output import finish, say
from vaultkit.front.cli.written import say_written
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.sessions import LinkResult

app = typer.Typer()

_MOST_LISTED = 20


@app.command()
def link(
    notes: Annotated[
        list[str] | None, typer.Argument(help="Session notes. Default: every unlinked one.")
    ] = None,
    include: IncludeOption = None,
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add unlinked session notes to the index, commit and push.

    A session that was renamed outside Obsidian has its old line mended.

    \b
    vaultkit link --dry-run
    """
    result = Vault(vault).link(
        notes or (), include=include or (), push=not no_push, dry_run=dry_run
    )
    finish(result, as_json, _show_link)


def _show_link(result: "LinkResult") -> None:
    if result.dry_run:
        linking, mending = "Would link", "Would mend the link to"
    elif result.landed:
        linking, mending = "Linked", "Mended the link to"
    else:
        linking = mending = "Queued a link to"
    for path in result.linked[:_MOST_LISTED]:
        say(f"{mending if path in result.mended else linking} {path}")
    if len(result.linked) > _MOST_LISTED:
        say(f"and {len(result.linked) - _MOST_LISTED:,} more. --json lists them all.")
    if not result.linked and result.finished:
        say("No session needs linking.")
    say_written(result)
