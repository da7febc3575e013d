"""Commands: Obsidian, Claude Code and Codex."""

from typing import Annotated

import typer

from vaultkit.cli import setup
from vaultkit.cli.hook import run_hook
from vaultkit.cli.options import VaultOption
from vaultkit.errors import VaultkitError
from vaultkit.vault import Vault

app = typer.Typer()
app.add_typer(setup.app, name="setup")
hook = typer.Typer(help="What Claude Code and Codex run around a session. `setup` installs these.")
app.add_typer(hook, name="hook")


@hook.command(epilog="Example: vaultkit hook session-start")
def session_start(vault: VaultOption = None) -> None:
    """Print the brief and any stale-memory warning. Uses no network, and always exits 0."""
    run_hook("session-start", vault)


@hook.command(epilog="Example: vaultkit hook session-end --dry-run")
def session_end(
    vault: VaultOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say which vault would be synced.")
    ] = False,
) -> None:
    """Start `sync` in the background and return. `status` shows it if that fails."""
    run_hook("session-end", vault, dry_run)


@app.command(epilog="Example: vaultkit mcp --vault ~/vault")
def mcp(vault: VaultOption = None) -> None:
    """Serve the vault to an agent over MCP, on stdin and stdout. Needs the `mcp` extra."""
    from vaultkit.agents.launch import INSTALL_MCP, has_mcp

    if not has_mcp():
        raise VaultkitError("missing-extra", "The MCP SDK is not installed.", INSTALL_MCP)
    path = None if vault is None else Vault(vault).path

    from vaultkit.agents.server import serve

    serve(path)
