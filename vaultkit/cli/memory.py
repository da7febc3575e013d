"""Commands: remember, restore, resolve and prune."""

from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.options import DryRunOption, JsonOption, NoPushOption, VaultOption
from vaultkit.cli.output import finish, say
from vaultkit.cli.written import say_written
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.results import WriteResult
    from vaultkit.workflows.remember import RememberResult

app = typer.Typer()


@app.command()
def remember(
    title: Annotated[str, typer.Argument(help="The fact in a few words; it names the file.")],
    type: Annotated[
        str, typer.Option("--type", metavar="TYPE", help="feedback, reference, project or user.")
    ],
    body: Annotated[str, typer.Option(metavar="TEXT", help="The fact, with its reason.")],
    verified: Annotated[
        str | None, typer.Option(metavar="HOW", help="How it was checked. Default: unchecked.")
    ] = None,
    check: Annotated[
        str | None, typer.Option(metavar="CMD", help="The command that proves it. Never run.")
    ] = None,
    expires: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="The last day that it holds.")
    ] = None,
    replaces: Annotated[
        str | None, typer.Option(metavar="NAME", help="The fact that it corrects, to be archived.")
    ] = None,
    repo: Annotated[
        str | None, typer.Option(metavar="DIR", help="The project. Default: this folder's.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Accept what looks like a relative date or live state.")
    ] = False,
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write one fact to this project's agent memory.

    \b
    vaultkit remember "Use pnpm" --type feedback --body "npm breaks the lock file."
    """
    result = Vault(vault).remember(
        title,
        type=type,
        body=body,
        verified=verified,
        check=check,
        expires=expires,
        replaces=replaces,
        repo=repo,
        force=force,
        push=not no_push,
        dry_run=dry_run,
    )
    finish(result, as_json, _show_remembered)


def _show_remembered(result: "RememberResult") -> None:
    wrote = "Would write" if result.dry_run else "Wrote"
    say(f"{wrote if result.is_new else 'Already in'} {result.path}")
    if result.replaced:
        say(f"{'Would archive' if result.dry_run else 'Archived'} {result.replaced}")


@app.command()
def restore(
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Bring this machine's agent memory up to date from the mirror.

    \b
    vaultkit restore --dry-run
    """
    result = Vault(vault).restore(push=not no_push, dry_run=dry_run)
    done = {"restored": result.restored, "retired": result.retired}
    finish(result, as_json, lambda _: _show(result, done, "The agent memory lacks nothing."))


@app.command()
def resolve(
    note: Annotated[str, typer.Argument(help="The fact, or its conflict copy.")],
    keep: Annotated[
        str,
        typer.Option(metavar="MACHINE|both", help="Whose version stays; `mirror` is the copy's."),
    ],
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Close a mirror conflict. The version that loses is archived.

    \b
    vaultkit resolve project_deploy --keep laptop
    """
    result = Vault(vault).resolve(note, keep, push=not no_push, dry_run=dry_run)
    finish(
        result, as_json, lambda _: _show(result, {"kept": result.kept, "archived": result.archived})
    )


@app.command()
def prune(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why it goes; the log keeps this.")],
    notes: Annotated[list[str] | None, typer.Argument(help="Notes or mirrored facts.")] = None,
    expired: Annotated[bool, typer.Option("--expired", help="Every expired fact.")] = False,
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move notes to the archive, unlist them, and log why.

    \b
    vaultkit prune reference_old_host --reason "The host was shut down"
    """
    result = Vault(vault).prune(
        notes or (), reason=reason, expired=expired, push=not no_push, dry_run=dry_run
    )
    done = {"pruned": result.pruned, "archived as": result.archived}
    finish(result, as_json, lambda _: _show(result, done))


def _show(result: "WriteResult", done: dict[str, tuple[str, ...]], otherwise: str = "") -> None:
    for what, paths in done.items():
        for path in paths:
            say(f"{f'Would be {what}' if result.dry_run else what.capitalize()}: {path}")
    if otherwise and result.finished and not any(done.values()):
        say(otherwise)
    if result.dry_run and not result.changed and any(done.values()):
        say("Dry run: only agent memory would change.")
    else:
        say_written(result)
