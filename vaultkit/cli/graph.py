"""Commands: The link graph, the audit and the report."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from vaultkit.cli.findings import show_findings
from vaultkit.cli.options import JsonOption, VaultOption
from vaultkit.cli.output import DONE, FOUND, finish, say
from vaultkit.cli.progress import progress_bar
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.workflows.graph import GraphExport

app = typer.Typer()

_FAILING = {
    "error": ("error",),
    "warning": ("error", "warning"),
    "info": ("error", "warning", "info"),
    "never": (),
}


@app.command(epilog="Example: vaultkit check --only unlinked-session,broken-link")
def check(
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE,...", help="Look for these finding codes alone, and list all."),
    ] = None,
    fail_on: Annotated[
        Literal["error", "warning", "info", "never"],
        typer.Option(help="The least severity that makes the exit code 1."),
    ] = "warning",
    everything: Annotated[
        bool, typer.Option("--all", help="List every finding, not one screen of them.")
    ] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Audit the index, links, memory and git. Writes nothing, and uses no network."""
    with progress_bar() as progress:
        result = Vault(vault).check(only, progress=progress)
    code = FOUND if any(result.counts[level] for level in _FAILING[fail_on]) else DONE
    finish(result, as_json, lambda r: show_findings(r, in_full=everything or bool(only)), code)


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
    finish(result, as_json or format == "json", _show_text)


def _show_text(result: "GraphExport") -> None:
    say((result.text or "").removesuffix("\n"))
