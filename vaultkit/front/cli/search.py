"""The command `search`."""

from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.core.base.text import one_line, plural
from vaultkit.front.cli.dashes import TextCommand
from vaultkit.front.cli.options import JsonOption, RepoOption, VaultOption
from vaultkit.front.cli.output import finish, say
from vaultkit.front.cli.progress import progress_bar
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.reading import Hit, SearchResult

app = typer.Typer()

_ORIGINS = {"parked": "parked", "memory": "not mirrored"}


@app.command(
    cls=TextCommand, epilog='Example: vaultkit search "why did we drop the queue in March?"'
)
def search(
    query: Annotated[
        list[str] | None,
        typer.Argument(metavar="[QUERY]", help="A question, or some words. Default: the newest."),
    ] = None,
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this project's: a name, or a folder.")
    ] = None,
    kind: Annotated[
        list[str] | None,
        typer.Option(
            "--kind", metavar="KIND", help="Only these: session, fact, handoff, decision, note."
        ),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Only from this day on, as YYYY-MM-DD.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Only up to this day.")] = None,
    semantic: Annotated[
        bool, typer.Option("--semantic", help="Also search by meaning, with a small local model.")
    ] = False,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most hits to show.")] = 10,
    repo: RepoOption = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Search notes, facts and handoffs, or list the newest."""
    with progress_bar("notes for their meaning" if semantic else "notes") as progress:
        result = Vault(vault).search(
            " ".join(query) if query else None,
            limit,
            project=project,
            kind=kind or (),
            since=since,
            until=until,
            repo=repo,
            semantic=semantic,
            progress=progress,
        )
    finish(result, as_json, _show)


def _show(result: "SearchResult") -> None:
    for hit in result:
        say(one_line(f"{hit.path} ({', '.join(_labels(hit))})"), color="cyan")
        say(f"  {hit.snippet or hit.title}")
        if hit.stale:
            say(f"  Stale: {one_line(hit.stale)}", color="yellow")
    if not result:
        say(f"Nothing matches in {plural(result.searched, 'note')}.")


def _labels(hit: "Hit") -> list[str]:
    labels = [str(hit.date or "undated")]
    if hit.kind != "note":
        labels.append(hit.kind)
    if hit.origin in _ORIGINS:
        labels.append(_ORIGINS[hit.origin])
    if hit.stale:
        labels.append("stale")
    if hit.superseded:
        labels.append(f"superseded by {hit.superseded_by}" if hit.superseded_by else "superseded")
    if hit.archived:
        labels.append("archived")
    return labels
