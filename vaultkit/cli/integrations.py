"""Commands: Obsidian, Claude Code and Codex."""

import typer

app = typer.Typer()
