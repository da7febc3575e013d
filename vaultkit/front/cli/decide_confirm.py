"""The commands `decide`, `decisions` and `confirm`."""

import sys
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from vaultkit.front.cli.options import DryRunOption, JsonOption, NoPushOption, VaultOption
from vaultkit.front.cli.output import finish, say
from vaultkit.front.cli.typed import at_terminal
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.handoffs import DecisionResult, Proposal, Proposals

app = typer.Typer()

RepoOption = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="Keep the decision in this repository's docs/decisions/."),
]


@app.command(
    epilog='Example: vaultkit decide "Store prices in cents" --why "Floats drift" '
    '--consequence "Every amount is an integer"'
)
def decide(
    title: Annotated[str, typer.Argument(help="The decision, in a line.")],
    why: Annotated[str, typer.Option(metavar="TEXT", help="Required. The reason.")] = "",
    consequence: Annotated[
        str, typer.Option(metavar="TEXT", help="Required. What follows from it.")
    ] = "",
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose briefs quote it. Default: this one.")
    ] = None,
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="Every project's briefs quote it.")
    ] = False,
    repo: RepoOption = None,
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Propose a decision. It is no rule until a human confirms it."""
    result = Vault(vault).decide(
        title,
        why=why,
        consequence=consequence,
        project=project,
        everywhere=everywhere,
        repo=repo,
        push=not no_push,
        dry_run=dry_run,
    )
    finish(result, as_json, _show_proposed)


@app.command(epilog="Example: vaultkit decisions")
def decisions(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """List the proposed decisions that wait for a human."""
    finish(Vault(vault).decisions(), as_json, _show_proposals)


@app.command(epilog="Example: vaultkit confirm 3fa9c1")
def confirm(
    id: Annotated[str, typer.Argument(help="The id that `decide` or `decisions` printed.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    repo: RepoOption = None,
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a proposal a decision. This is the human's command, so an agent is refused."""
    approve = _approve if at_terminal() else None
    result = Vault(vault).confirm(
        id, yes=yes, approve=approve, repo=repo, push=not no_push, dry_run=dry_run
    )
    verb = "Would write" if dry_run else "Confirmed:"
    finish(result, as_json, lambda result: say(f"{verb} {result.path}"))


def _approve(proposal: "Proposal") -> bool:
    _show(proposal, sys.stderr)
    say("Confirm this decision? [y/N]", stream=sys.stderr)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _show_proposed(result: "DecisionResult") -> None:
    say(f"{'Would propose' if result.dry_run else 'Proposed'} {result.id}: {result.path}")
    say(f"It becomes a decision when a human runs: vaultkit confirm {result.id}")


def _show_proposals(result: "Proposals") -> None:
    for proposal in result.proposals:
        _show(proposal, sys.stdout)
    say(
        "Confirm one with `vaultkit confirm ID`." if result.proposals else "No proposal is waiting."
    )


def _show(proposal: "Proposal", stream: TextIO) -> None:
    details = ", ".join(filter(None, (str(proposal.date or ""), proposal.project, proposal.repo)))
    say(f"{proposal.id}  {proposal.title}" + (f" ({details})" if details else ""), stream=stream)
    say(f"  Why: {proposal.why}\n  Consequence: {proposal.consequence}\n", stream=stream)
