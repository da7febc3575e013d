"""Commands: A scheduled agent's log and questions."""

from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.dashes import TextCommand
from vaultkit.cli.options import DryRunOption, JsonOption, read_text
from vaultkit.cli.output import finish, say
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.workflows.questions import EntryResult

app = typer.Typer()

RepoOption = Annotated[
    str | None, typer.Option(metavar="DIR", help="The repository. Default: the one you are in.")
]
UnusedVault = Annotated[
    str | None, typer.Option(metavar="PATH", help="Accepted, but this command needs no vault.")
]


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
    result = Vault.log(read_text("-") if text == "-" else text, repo=repo, dry_run=dry_run)
    finish(result, as_json, lambda result: _show(result, "an entry"))


@app.command(cls=TextCommand, epilog='Example: vaultkit ask "May I drop the old table?" --repo .')
def ask(
    question: Annotated[str, typer.Argument(help="What you need from the human.")],
    repo: RepoOption = None,
    dry_run: DryRunOption = False,
    vault: UnusedVault = None,
    as_json: JsonOption = False,
) -> None:
    """Queue a question for the human in the repository's ASK.md."""
    result = Vault.ask(question, repo=repo, dry_run=dry_run)
    finish(result, as_json, lambda result: _show(result, f"question {result.id}"))


@app.command(cls=TextCommand, epilog='Example: vaultkit answer Q1 "Yes, after a backup" --repo .')
def answer(
    id: Annotated[str, typer.Argument(help="The question's id.")],
    text: Annotated[str, typer.Argument(help="Your answer.")],
    repo: RepoOption = None,
    dry_run: DryRunOption = False,
    vault: UnusedVault = None,
    as_json: JsonOption = False,
) -> None:
    """Answer a question in ASK.md. The agent's next brief shows it."""
    result = Vault.answer(id, text, repo=repo, dry_run=dry_run)
    finish(result, as_json, lambda result: _show(result, f"the answer to {result.id}"))


def _show(result: "EntryResult", what: str) -> None:
    say(f"{'Would save' if result.dry_run else 'Saved'} {what} in {result.path}")
