"""The command `sync`."""

from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.core.base.text import plural, some
from vaultkit.front.cli.options import (
    DryRunOption,
    IncludeOption,
    JsonOption,
    NoPushOption,
    VaultOption,
)
from vaultkit.front.cli.output import finish, say
from vaultkit.front.cli.written import say_traffic, say_written
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.sessions import SyncResult

app = typer.Typer()


@app.command()
def sync(
    include: IncludeOption = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also commit your own changed notes and attachments.")
    ] = False,
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Finish queued work, mirror memory, pull and push.

    \b
    vaultkit sync --all --dry-run
    """
    result = Vault(vault).sync(
        include=include or (), all=everything, push=not no_push, dry_run=dry_run
    )
    finish(result, as_json, _show_sync)


def _show_sync(result: "SyncResult") -> None:
    for name in result.delivered:
        say(f"{'Would deliver' if result.dry_run else 'Delivered'} the parked handoff {name}")
    say_traffic(result)
    if result.restored:
        verb = "Would update" if result.dry_run else "Updated"
        say(f"{verb} {plural(len(result.restored), 'file')} in agent memory.")
    if result.retired:
        verb = "Would remove" if result.dry_run else "Removed"
        say(f"{verb} from agent memory: {some(result.retired)}.")
    deleted = sorted({*result.deleted} & {*result.changed})
    if deleted:
        say(f"{'Would commit' if result.dry_run else 'Committed'} the deletion of {some(deleted)}.")
    if result.saved and not result.dry_run:
        say(f"Saved changes to {some(result.saved)}.")
    elif result.finished and not (result.dry_run or result.pushed or result.changed):
        say("Nothing to commit.")
    if not (result.dry_run and result.delivered and not result.changed):
        say_written(result)
