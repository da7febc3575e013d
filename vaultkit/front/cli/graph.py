"""The command `graph`."""

from typing import Annotated, Literal

import typer

from vaultkit.front.cli.options import JsonOption, VaultOption
from vaultkit.front.cli.output import finish, say
from vaultkit.vault import Vault

app = typer.Typer()


@app.command(epilog="Example: vaultkit graph --format mermaid --around Index")
def graph(
    format: Annotated[
        Literal["json", "graphml", "mermaid"], typer.Option(help="What to print.")
    ] = "json",
    around: Annotated[
        str | None, typer.Option(metavar="NOTE", help="Keep only this note and its neighbours.")
    ] = None,
    depth: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many links away --around reaches.")
    ] = 1,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Export the link graph, resolved as Obsidian resolves it."""
    result = Vault(vault).export_graph(format, around=around, depth=depth)
    finish(result, as_json or format == "json", lambda r: say((r.text or "").removesuffix("\n")))
