"""Commands: Search."""

from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.dashes import TextCommand
from vaultkit.cli.options import JsonOption, VaultOption
from vaultkit.cli.output import finish, say
from vaultkit.cli.progress import progress_bar
from vaultkit.text import one_line, plural
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.workflows.search import SearchResult

app = typer.Typer()


@app.command(
    cls=TextCommand, epilog='Example: vaultkit search "why did we drop the queue in March?"'
)
def search(
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="A question, or some words.")],
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most hits to show.")] = 10,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Search notes, mirrored facts and handoffs."""
    with progress_bar() as progress:
        result = Vault(vault).search(" ".join(query), limit, progress=progress)
    finish(result, as_json, _show)


def _show(result: "SearchResult") -> None:
    for hit in result:
        labels = (
            str(hit.date or "undated"),
            hit.kind != "note" and hit.kind,
            hit.superseded and " by ".join(filter(None, ("superseded", hit.superseded_by))),
            hit.archived and "archived",
        )
        say(one_line(f"{hit.path} ({', '.join(label for label in labels if label)})"), color="cyan")
        say(f"  {hit.snippet or hit.title}")
    if not result:
        say(f"Nothing matches in {plural(result.searched, 'note')}.")
