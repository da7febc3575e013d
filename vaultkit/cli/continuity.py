"""Commands: Handoffs, briefs, decisions and archives."""

import typer

app = typer.Typer()
