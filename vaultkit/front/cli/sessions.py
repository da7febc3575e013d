"""The commands that start and end a session: `update`, `brief`, `handoff` and `close`."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.core.base.config import DEFAULT_BUDGET
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import home_relative
from vaultkit.front.cli.cold_start import show_cold_start, show_test
from vaultkit.front.cli.options import (
    DryRunOption,
    IncludeOption,
    JsonOption,
    NoPushOption,
    ProjectOption,
    RepoOption,
    VaultOption,
)
from vaultkit.front.cli.output import DONE, FOUND, finish, say, say_traffic, say_written, warn
from vaultkit.front.cli.review import TimeoutOption
from vaultkit.front.cli.text_input import at_terminal, from_argument, from_file, with_edited_body
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.handoffs import CloseResult, HandoffResult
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


@app.command()
def brief(
    project: ProjectOption = None,
    repo: RepoOption = None,
    budget: Annotated[
        int, typer.Option(metavar="CHARS", help="The most characters to print.")
    ] = DEFAULT_BUDGET,
    test: Annotated[
        bool, typer.Option("--test", help="Exit 1 if a fresh agent could not start from it.")
    ] = False,
    agent: Annotated[
        str | None,
        typer.Option(metavar="claude|codex", help="With --test: try it on this client, read-only."),
    ] = None,
    timeout: TimeoutOption = 600,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="With --agent: list what would be sent, and stop.")
    ] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print what an agent with no context needs to start.

    It uses no network, except with --test --agent. That asks your own client, at your cost, what
    it would do next and avoid, with the brief and memory and with neither. The exit code is then
    also 1 if the briefed run missed something that is recorded, or could not be checked.

    \b
    vaultkit brief --budget 4000
    vaultkit brief --test --agent claude
    """
    if agent is not None and not test:
        fix = "Add --test to try the brief on that client, or leave out --agent to print it."
        raise VaultkitError("usage", "--agent goes with --test.", fix)
    if agent is not None:
        tried = Vault(vault).cold_start(
            agent,
            project=project,
            repo=repo,
            budget=budget,
            timeout=timeout,
            progress=partial(say, stream=sys.stderr),
            dry_run=dry_run,
        )
        is_fine = tried.passed or (dry_run and not tried.missing and not tried.expired)
        finish(tried, as_json, show_cold_start, DONE if is_fine else FOUND)
    result = Vault(vault).brief(project=project, repo=repo, budget=budget)
    if test or as_json:
        code = FOUND if test and (result.missing or result.expired) else DONE
        finish(result, as_json, show_test, code)
    say(result.text)
    warn(warning for warning in result.warnings if warning not in result.text)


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
