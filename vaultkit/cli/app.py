"""The tree of commands."""

from typing import Annotated

import typer

import vaultkit
from vaultkit.cli import continuity, graph, integrations, memory, search, sessions, start
from vaultkit.cli.output import say

app = typer.Typer(
    help="Keep your coding agents' memory in an Obsidian vault under git.",
    epilog="Start with `vaultkit demo`, then `vaultkit init PATH`. Add --debug for a traceback.",
    context_settings={"help_option_names": ["-h", "--help"]},
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (start, sessions, graph, search, memory, continuity, integrations):
    app.add_typer(group.app)


@app.callback(invoke_without_command=True)
def _top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version or context.invoked_subcommand is None:
        say(f"vaultkit {vaultkit.__version__}" if version else context.get_help())
        raise typer.Exit
