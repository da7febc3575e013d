"""The commands `log`, `ask` and `answer`, for a scheduled agent and its human."""

from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.core.base.files import home_relative
from vaultkit.front.cli.dashes import TextCommand
from vaultkit.front.cli.options import DryRunOption, JsonOption, RepoOption
from vaultkit.front.cli.output import finish, say
from vaultkit.front.cli.typed import from_argument
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.handoffs import EntryResult

app = typer.Typer()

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
    typed = from_argument(text)
    result = Vault.log(typed.text, repo=repo, dry_run=dry_run)
    finish(result, as_json, lambda result: _show(result, "an entry"), warnings=typed.warnings)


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
        lambda result: _show(result, f"question {result.id}"),
        warnings=typed.warnings,
    )


@app.command(cls=TextCommand, epilog='Example: vaultkit answer Q1 "Yes, after a backup" --repo .')
def answer(
    id: Annotated[str, typer.Argument(help="The question's id.")],
    text: Annotated[str, typer.Argument(help="Your answer. `-` reads stdin.")],
    repo: RepoOption = None,
    dry_run: DryRunOption = False,
    vault: UnusedVault = None,
    as_json: JsonOption = False,
) -> None:
    """Answer a question in ASK.md. The agent's next brief shows it."""
    typed = from_argument(text)
    result = Vault.answer(id, typed.text, repo=repo, dry_run=dry_run)
    finish(
        result,
        as_json,
        lambda result: _show(result, f"the answer to {result.id}"),
        warnings=typed.warnings,
    )


def _show(result: "EntryResult", what: str) -> None:
    say(f"{'Would save' if result.dry_run else 'Saved'} {what} in {home_relative(result.path)}")
