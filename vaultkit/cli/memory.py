"""Commands: Agent memory and its mirror."""

import typer

app = typer.Typer()
