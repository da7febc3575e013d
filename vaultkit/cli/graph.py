"""Commands: The link graph, the audit and the report."""

import typer

app = typer.Typer()
