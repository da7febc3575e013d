"""Commands: `setup`, which installs vaultkit in the programs that use it."""

from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.core.base.files import home_relative
from vaultkit.front.cli.options import DryRunOption, JsonOption, VaultOption
from vaultkit.front.cli.output import finish, say
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.services.setup.clients import ClientSetup
    from vaultkit.services.setup.obsidian import PluginSetup

app = typer.Typer()
setup = typer.Typer(help="Install vaultkit in another program, or remove it.")
app.add_typer(setup, name="setup")

RemoveOption = Annotated[bool, typer.Option("--remove", help="Undo the set-up.")]
UnattendedOption = Annotated[
    bool | None,
    typer.Option(
        "--unattended/--no-unattended",
        help="Let the agent write without asking, as a scheduled one must. Never `confirm`.",
    ),
]
RecallOption = Annotated[
    bool | None,
    typer.Option(
        "--recall/--no-recall",
        help="Name the decisions, dead ends and facts that a prompt concerns.",
    ),
]


@setup.command(epilog="Example: vaultkit setup obsidian --vault ~/vault")
def obsidian(
    config_dir: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Obsidian's config folder, if it is not .obsidian."),
    ] = None,
    remove: RemoveOption = False,
    vault: VaultOption = None,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Install or upgrade the Obsidian plugin in the vault."""
    from vaultkit.services.setup.obsidian import setup_plugin

    result = setup_plugin(Vault(vault).path, config_dir, remove=remove, dry_run=dry_run)
    finish(result, as_json, _show_plugin)


@setup.command(epilog="Example: vaultkit setup claude --dry-run")
def claude(
    unattended: UnattendedOption = None,
    recall: RecallOption = None,
    remove: RemoveOption = False,
    vault: VaultOption = None,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Give Claude Code the skill, the hooks, the MCP server, and permission rules."""
    from vaultkit.services.setup.clients import setup_client

    result = setup_client(
        "claude", vault, remove=remove, dry_run=dry_run, unattended=unattended, recall=recall
    )
    finish(result, as_json, _show_client)


@setup.command(epilog="Example: vaultkit setup codex --dry-run")
def codex(
    unattended: UnattendedOption = None,
    recall: RecallOption = None,
    remove: RemoveOption = False,
    vault: VaultOption = None,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Give Codex the skill, the hooks, the MCP server, and a few lines in its AGENTS.md."""
    from vaultkit.services.setup.clients import setup_client

    result = setup_client(
        "codex", vault, remove=remove, dry_run=dry_run, unattended=unattended, recall=recall
    )
    finish(result, as_json, _show_client)


def _show_client(result: "ClientSetup") -> None:
    from vaultkit.services.setup.places import CLIENT_NAMES

    name = CLIENT_NAMES[result.client]
    for path in result.changed:
        say(f"{'Would change' if result.dry_run else 'Changed'} {home_relative(path)}")
    if result.vault:
        say(f"The hooks and the server use the vault at {result.vault}.")
    if result.unattended:
        say(f"{name} may write to the vault without asking. Only you can confirm a decision.")
    elif result.client == "claude" and not result.removed:
        say("Claude Code asks before each write. For `claude -p`, add --unattended.")
    if result.recall:
        say("Recall is on: each prompt is matched with decisions, dead ends and facts.")
    if not result.changed:
        say(f"Nothing to remove from {name}." if result.removed else f"{name} is already set up.")
    elif result.removed and not result.dry_run:
        say(f"Removed vaultkit from {name}.")
    elif not result.dry_run:
        say(f'Start a new {name} session, and say "update my second brain".')
        if result.client == "codex":
            say("Codex skips new and changed hooks until you trust them: type /hooks there.")


def _show_plugin(result: "PluginSetup") -> None:
    enable = "In Obsidian, open Settings > Community plugins, turn them on, and enable Vaultkit."
    for file in result.signposts:
        say(f"{'Would change' if result.dry_run else 'Changed'} {home_relative(file)}")
    if result.removed and not result.changed:
        say(f"The plugin is not installed in {result.folder}.")
    elif not result.changed:
        say(f"The plugin in {result.folder} is up to date.\n{enable}")
    elif result.dry_run:
        for path in result.changed:
            say(f"Would {'remove' if result.removed else 'write'} {path}")
    elif result.removed:
        say(f"Removed the plugin from {result.folder}. Restart Obsidian to unload it.")
    elif result.was_installed:
        say(f"Updated the plugin in {result.folder}. Restart Obsidian to load it.")
    else:
        say(f"Installed the plugin in {result.folder}.\n{enable}")
