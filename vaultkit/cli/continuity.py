"""Commands: Handoffs, briefs, decisions and archives."""

from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli import decisions, scheduled
from vaultkit.cli.options import DryRunOption, JsonOption, NoPushOption, VaultOption, read_text
from vaultkit.cli.output import DONE, FOUND, finish, say, warn
from vaultkit.cli.scheduled import RepoOption
from vaultkit.errors import VaultkitError
from vaultkit.vault import Vault
from vaultkit.vault.continuity import DEFAULT_BUDGET

if TYPE_CHECKING:
    from vaultkit.workflows.archive import ArchiveResult
    from vaultkit.workflows.brief import Brief
    from vaultkit.workflows.handoff import HandoffResult

app = typer.Typer()
app.add_typer(decisions.app)
app.add_typer(scheduled.app)

ProjectOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The project. Default: the repository's.")
]


@app.command(
    epilog='Example: vaultkit handoff "Fix checkout" --agent claude --status "Tax is fixed" '
    '--next "Add a refund test" --blockers none --ran "pytest -q" --verified "41 tests pass"'
)
def handoff(
    task: Annotated[str, typer.Argument(help="What you worked on, in a few words.")],
    agent: Annotated[str, typer.Option(metavar="NAME", help="Required. Who you are.")] = "",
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
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write down where the work stands, for the next agent."""
    result = Vault(vault).handoff(
        task,
        agent=agent,
        status=status,
        next=next,
        blockers=blockers,
        ran=ran or (),
        verified=verified,
        body=read_text("-") if body == "-" else body,
        repo=repo,
        since=since,
        changed=changed or (),
        project=project,
        decisions=decision or (),
        push=not no_push,
        dry_run=dry_run,
    )
    finish(result, as_json, _show_handoff)


@app.command(epilog="Example: vaultkit brief --budget 4000")
def brief(
    project: ProjectOption = None,
    repo: RepoOption = None,
    budget: Annotated[
        int, typer.Option(metavar="CHARS", help="The most characters to print.")
    ] = DEFAULT_BUDGET,
    test: Annotated[
        bool, typer.Option("--test", help="Exit 1 if a fresh agent could not start from it.")
    ] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print what an agent with no context needs to start. Uses no network."""
    result = Vault(vault).brief(project=project, repo=repo, budget=budget)
    if test or as_json:
        code = FOUND if test and (result.missing or result.expired) else DONE
        finish(result, as_json, _show_test, code)
    say(result.text)
    warn(warning for warning in result.warnings if warning not in result.text)


@app.command(epilog="Example: vaultkit archive . --project shop")
def archive(
    repo: Annotated[str | None, typer.Argument(help="The repository to copy.")] = None,
    project: Annotated[
        str, typer.Option(metavar="NAME", help="The project to file it under.")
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
    if verify and not repo:
        result = Vault.verify_archive(verify)
    elif repo and not verify:
        result = Vault(vault).archive(repo, project=project, to=to, dry_run=dry_run)
    else:
        raise VaultkitError(
            "usage", "Give either REPO or --verify DIR.", "See `vaultkit archive --help`."
        )
    finish(result, as_json, _show_archive, FOUND if result.problems else DONE)


def _show_handoff(result: "HandoffResult") -> None:
    if result.dry_run:
        say(f"Would {'park' if result.parked else 'write'} {result.path}")
    else:
        verb = "Parked" if result.parked else "Wrote" if result.landed else "Queued"
        say(f"{verb} {result.path}" + (", and pushed it" if result.pushed else ""))
    for name in result.delivered:
        say(f"{'Would deliver' if result.dry_run else 'Delivered'} the parked {name}")


def _show_test(result: "Brief") -> None:
    for what in result.missing:
        say(f"A fresh agent could not learn: {what}", color="red")
    for fact in result.expired:
        say(f"Costs budget, but has expired: {fact}", color="red")
    if result.missing:
        say("fix: Write a handoff with every field, --verified too: `vaultkit handoff --help`.")
    if result.expired:
        say("fix: Run `vaultkit prune --expired --reason expired`, or change `expires`.")
    if not result.missing and not result.expired:
        say(f"A fresh agent could start on {result.project} from this brief.", color="green")


def _show_archive(result: "ArchiveResult") -> None:
    if result.dry_run:
        say(f"Would write {result.path}")
    elif result.verified:
        say(f"Verified {result.path}", color="green")
    else:
        say(f"Do not rely on {result.path}:", color="red")
        for problem in result.problems:
            say(f"  {problem}")
