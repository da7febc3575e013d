"""Commands: Search."""

import typer

app = typer.Typer()
