"""Commands: Obsidian, Claude Code and Codex."""

import typer

from vaultkit.cli import setup

app = typer.Typer()
app.add_typer(setup.app, name="setup")
