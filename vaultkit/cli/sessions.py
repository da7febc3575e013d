"""Commands: update, sync and link."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.options import (
    DryRunOption,
    JsonOption,
    NoPushOption,
    VaultOption,
    at_terminal,
    read_text,
)
from vaultkit.cli.output import finish, say
from vaultkit.cli.written import say_written
from vaultkit.errors import VaultkitError
from vaultkit.text import plural
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.workflows.link import LinkResult
    from vaultkit.workflows.sync import SyncResult
    from vaultkit.workflows.update import UpdateResult

app = typer.Typer()
IncludeOption = Annotated[
    list[str] | None,
    typer.Option(metavar="PATH", help="Also commit this file, or this folder's changes."),
]


@app.command()
def update(
    title: Annotated[
        str, typer.Argument(help="What was done. Put -- before one that starts with -.")
    ],
    body: Annotated[str | None, typer.Option(metavar="TEXT", help="The note's Markdown.")] = None,
    file: Annotated[
        str | None, typer.Option(metavar="PATH", help="Read the body from a file, or - for stdin.")
    ] = None,
    date: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="Default: today.")] = None,
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: this repository's name.")
    ] = None,
    verified: Annotated[
        str | None, typer.Option(metavar="HOW", help="How it was checked. Default: unchecked.")
    ] = None,
    supersedes: Annotated[
        list[str] | None, typer.Option(metavar="NOTE", help="A note that this one makes outdated.")
    ] = None,
    include: IncludeOption = None,
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a session note, link it, mirror memory, commit and push.

    With no body at a terminal, your editor opens.

    \b
    vaultkit update "Fix the login loop" --body "The cookie had no path." --verified "ran pytest"
    """
    write = partial(
        Vault(vault).update,
        title,
        date=date,
        project=project,
        verified=verified,
        supersedes=supersedes or (),
        include=include or (),
        push=not no_push,
        dry_run=dry_run,
    )
    if body is not None and file is not None:
        raise VaultkitError("usage", "--body and --file were both given.", "Give one of them.")
    if file is not None:
        result = write(read_text(file))
    elif body is not None:
        result = write(body)
    elif at_terminal():
        from vaultkit.cli.editor import with_edited_body

        write("", dry_run=True)  # refuse a bad title or date before any typing
        result = with_edited_body(write)
    else:
        fix = "Pass --body TEXT, --file PATH, or --file - to read stdin."
        raise VaultkitError("no-body", "The note has no body.", fix)
    finish(result, as_json, _show_update)


def _show_traffic(result: "UpdateResult | SyncResult") -> None:
    if result.pulled:
        say(f"Pulled {plural(len(result.pulled), 'changed file')}.")
    if result.mirrored and not result.dry_run:
        say(f"Mirrored {plural(len(result.mirrored), 'memory file')}.")


def _show_update(result: "UpdateResult") -> None:
    if result.landed:
        is_new = result.note in result.changed
        say(f"{'Wrote and linked' if is_new else 'Already written:'} {result.note}")
    elif not result.dry_run:
        say(f"Queued {result.note}")
    _show_traffic(result)
    say_written(result)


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
    _show_traffic(result)
    others = [path for path in result.changed if path not in result.mirrored and path[0] != "."]
    if others and not result.dry_run:
        say(f"Saved changes to {others[0] if len(others) == 1 else plural(len(others), 'file')}.")
    elif result.finished and not (result.dry_run or result.pushed or result.changed):
        say("Nothing to commit.")
    if not (result.dry_run and result.delivered and not result.changed):
        say_written(result)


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

    \b
    vaultkit link --dry-run
    """
    result = Vault(vault).link(
        notes or (), include=include or (), push=not no_push, dry_run=dry_run
    )
    finish(result, as_json, _show_link)


def _show_link(result: "LinkResult") -> None:
    verb = "Would link" if result.dry_run else "Linked" if result.landed else "Queued a link to"
    for path in result.linked:
        say(f"{verb} {path}")
    if not result.linked:
        say("No session needs linking.")
    say_written(result)
