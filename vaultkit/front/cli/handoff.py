"""The command `handoff`."""

from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.core.base.files import home_relative
from vaultkit.front.cli.options import (
    DryRunOption,
    JsonOption,
    NoPushOption,
    ProjectOption,
    RepoOption,
    VaultOption,
)
from vaultkit.front.cli.output import finish, say
from vaultkit.front.cli.typed import from_argument
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.handoffs import HandoffResult

app = typer.Typer()


@app.command(
    epilog='Example: vaultkit handoff "Fix checkout" --agent claude --status "Tax is fixed" '
    '--next "Add a refund test" --blockers none --ran "pytest -q" --verified "41 tests pass"'
)
def handoff(
    task: Annotated[str, typer.Argument(help="What you worked on, in a few words.")],
    agent: Annotated[
        str, typer.Option(metavar="NAME", help="Who you are. Claude Code and Codex are known.")
    ] = "",
    status: Annotated[str, typer.Option(metavar="TEXT", help="Required. Where it stands.")] = "",
    next: Annotated[str, typer.Option(metavar="TEXT", help="Required. The next step.")] = "",
    blockers: Annotated[
        str, typer.Option(metavar="TEXT", help='Required. What blocks it, or "none".')
    ] = "",
    ran: Annotated[
        list[str] | None, typer.Option(metavar="CMD", help="Required. A command you ran; repeat.")
    ] = None,
    verified: Annotated[
        str | None, typer.Option(metavar="HOW", help="How you checked. Default: unchecked.")
    ] = None,
    body: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Dead ends and detail. `-` reads stdin.")
    ] = None,
    repo: RepoOption = None,
    since: Annotated[
        str | None, typer.Option(metavar="REV", help="List the files changed since this commit.")
    ] = None,
    changed: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="A file you changed, instead of git's list; repeat."),
    ] = None,
    project: ProjectOption = None,
    decision: Annotated[
        list[str] | None, typer.Option(metavar="NOTE", help="A decision's name or id; repeat.")
    ] = None,
    done: Annotated[
        bool, typer.Option("--done", help="The work is finished. Needs no --next or --blockers.")
    ] = False,
    continues: Annotated[
        list[str] | None,
        typer.Option(metavar="HANDOFF", help="End that thread, which this one takes over; repeat."),
    ] = None,
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write down where the work stands, for the next agent."""
    typed = from_argument(body or "")
    result = Vault(vault).handoff(
        task,
        agent=agent,
        status=status,
        next=next,
        blockers=blockers,
        ran=ran or (),
        verified=verified,
        body=typed.text,
        repo=repo,
        since=since,
        changed=changed or (),
        project=project,
        decisions=decision or (),
        done=done,
        continues=continues or (),
        push=not no_push,
        dry_run=dry_run,
    )
    finish(result, as_json, _show_handoff, warnings=typed.warnings)


def _show_handoff(result: "HandoffResult") -> None:
    if result.dry_run:
        say(f"Would {'park' if result.parked else 'write'} {home_relative(result.path)}")
    elif result.parked:
        say(f"Parked {home_relative(result.path)}")
    elif result.pushed:
        say(f"Wrote {home_relative(result.path)}, and pushed it")
    else:
        say(f"{'Wrote' if result.landed else 'Queued'} {home_relative(result.path)}")
    for name in result.delivered:
        say(f"{'Would deliver' if result.dry_run else 'Delivered'} the parked {name}")
