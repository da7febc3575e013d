"""The command `update`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.core.base.errors import VaultkitError
from vaultkit.front.cli.options import (
    DryRunOption,
    IncludeOption,
    JsonOption,
    NoPushOption,
    VaultOption,
)
from vaultkit.front.cli.output import finish, say
from vaultkit.front.cli.typed import at_terminal, from_argument, from_file
from vaultkit.front.cli.written import say_traffic, say_written
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.sessions import UpdateResult

app = typer.Typer()


@app.command()
def update(
    title: Annotated[
        str, typer.Argument(help="What was done. Put -- before one that starts with -.")
    ],
    body: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The note's Markdown. `-` reads stdin.")
    ] = None,
    file: Annotated[
        str | None, typer.Option(metavar="PATH", help="Read the body from a file, or - for stdin.")
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The body's encoding, such as cp1251. Default: UTF-8."),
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
    append: Annotated[
        bool, typer.Option("--append", help="Add to today's note of this title, if there is one.")
    ] = False,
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
        append=append,
        push=not no_push,
        dry_run=dry_run,
    )
    if body is not None and file is not None:
        raise VaultkitError("usage", "--body and --file were both given.", "Give one of them.")
    if file is not None:
        typed = from_file(file, encoding)
    elif body is not None:
        typed = from_argument(body, encoding)
    elif at_terminal():
        from vaultkit.front.cli.editor import with_edited_body

        write("", append=False, dry_run=True)  # refuse a bad title or date before any typing
        finish(with_edited_body(write), as_json, partial(_show_update, append))
    else:
        fix = "Pass --body TEXT, --file PATH, or --file - to read stdin."
        raise VaultkitError("no-body", "The note has no body.", fix)
    finish(write(typed.text), as_json, partial(_show_update, append), warnings=typed.warnings)


def _show_update(append: bool, result: "UpdateResult") -> None:
    if result.landed:
        is_new, verb = result.note in result.changed, "Added to" if append else "Wrote and linked"
        say(f"{verb if is_new else 'Already written:'} {result.note}")
    elif not result.dry_run:
        say(f"Queued {result.note}")
    say_traffic(result)
    say_written(result)
