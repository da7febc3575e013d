"""The commands for decisions, and for a scheduled agent's log and questions."""

import sys
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from vaultkit.core.base.files import home_relative
from vaultkit.front.cli.options import (
    DryRunOption,
    JsonOption,
    NoPushOption,
    RepoOption,
    TextCommand,
    VaultOption,
)
from vaultkit.front.cli.output import finish, say
from vaultkit.front.cli.text_input import at_terminal, from_argument
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.handoffs import DecisionResult, EntryResult, Proposal, Proposals

app = typer.Typer()

DecisionRepoOption = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="Keep the decision in this repository's docs/decisions/."),
]
UnusedVault = Annotated[
    str | None, typer.Option(metavar="PATH", help="Accepted, but this command needs no vault.")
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
    repo: DecisionRepoOption = None,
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
    repo: DecisionRepoOption = None,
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
    _show_proposal(proposal, sys.stderr)
    say("Confirm this decision? [y/N]", stream=sys.stderr)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _show_proposed(result: "DecisionResult") -> None:
    say(f"{'Would propose' if result.dry_run else 'Proposed'} {result.id}: {result.path}")
    say(f"It becomes a decision when a human runs: vaultkit confirm {result.id}")


def _show_proposals(result: "Proposals") -> None:
    for proposal in result.proposals:
        _show_proposal(proposal, sys.stdout)
    say(
        "Confirm one with `vaultkit confirm ID`." if result.proposals else "No proposal is waiting."
    )


def _show_proposal(proposal: "Proposal", stream: TextIO) -> None:
    details = ", ".join(filter(None, (str(proposal.date or ""), proposal.project, proposal.repo)))
    say(f"{proposal.id}  {proposal.title}" + (f" ({details})" if details else ""), stream=stream)
    say(f"  Why: {proposal.why}\n  Consequence: {proposal.consequence}\n", stream=stream)


@app.command(
    cls=TextCommand, epilog='Example: vaultkit log "Checked the feeds; nothing new" --repo .'
)
def log(
    text: Annotated[str, typer.Argument(help="What happened. `-` reads stdin.")],
    repo: RepoOption = None,
    dry_run: DryRunOption = False,
    vault: UnusedVault = None,
    as_json: JsonOption = False,
) -> None:
    """Append a dated entry to the repository's NOTES.md."""
    typed = from_argument(text)
    result = Vault.log(typed.text, repo=repo, dry_run=dry_run)
    finish(result, as_json, lambda result: _show_entry(result, "an entry"), warnings=typed.warnings)


@app.command(cls=TextCommand, epilog='Example: vaultkit ask "May I drop the old table?" --repo .')
def ask(
    question: Annotated[str, typer.Argument(help="What you need from the human. `-` reads stdin.")],
    repo: RepoOption = None,
    dry_run: DryRunOption = False,
    vault: UnusedVault = None,
    as_json: JsonOption = False,
) -> None:
    """Queue a question for the human in the repository's ASK.md."""
    typed = from_argument(question)
    result = Vault.ask(typed.text, repo=repo, dry_run=dry_run)
    finish(
        result,
        as_json,
        lambda result: _show_entry(result, f"question {result.id}"),
        warnings=typed.warnings,
    )


@app.command(cls=TextCommand, epilog='Example: vaultkit answer Q1 "Yes, after a backup" --repo .')
def answer(
    id: Annotated[str, typer.Argument(help="The question's id.")],
    text: Annotated[str, typer.Argument(help="Your answer. `-` reads stdin.")],
    repo: RepoOption = None,
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Answer a question from any machine's ASK.md. The agent's next brief shows it."""
    typed = from_argument(text)
    result = Vault.answer(id, typed.text, repo=repo, vault=vault, push=not no_push, dry_run=dry_run)
    finish(result, as_json, _show_answer, warnings=typed.warnings)


def _show_answer(result: "EntryResult") -> None:
    _show_entry(result, f"the answer to {result.id}")
    if result.path.suffix == ".json":  # the vault's file, and not an `ASK.md`
        say("The machine that asked gets it through the vault, when it syncs.")


def _show_entry(result: "EntryResult", what: str) -> None:
    say(f"{'Would save' if result.dry_run else 'Saved'} {what} in {home_relative(result.path)}")
