"""Commands: Session notes and git sync."""

import typer

app = typer.Typer()
