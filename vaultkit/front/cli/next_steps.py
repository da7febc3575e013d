"""What is left to set up after `init`, each step with its consequence and its command."""

import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import home_relative
from vaultkit.core.base.results.state import InitResult
from vaultkit.core.base.text import plural
from vaultkit.core.context import Context
from vaultkit.core.index.obsidian import obsidian_config_folders
from vaultkit.front.cli.output import say
from vaultkit.services.checks.rules.sessions import as_argument, unlinked_sessions
from vaultkit.services.checks.survey import Survey
from vaultkit.services.setup.clients import setup_client
from vaultkit.services.setup.obsidian import setup_plugin
from vaultkit.services.setup.places import CLIENT_NAMES, client_files

_CODEX_WRITES = " Through the server, Codex may write to the vault without asking."


@dataclass(frozen=True)
class Step:
    """One thing that the user may want done. `arguments` are those of a vaultkit command."""

    action: str
    consequence: str
    arguments: tuple[str, ...]


AUTO_SYNC = Step(
    "Turn on auto-sync",
    "Each sync and session start then writes your other machines' facts, corrections and "
    "deletions to agent memory here. With --all-memory, later projects of the same owners are "
    "published too.",
    ("init", "--auto-sync"),
)


def next_steps(context: Context, is_default: bool) -> list[Step]:
    """Return the steps that this machine and vault have not taken yet."""
    steps = [*_agent_steps()] if is_default else []
    return [*steps, *_plugin_step(context.root), *_link_step(context)]


def say_next_steps(result: InitResult) -> None:
    """Print the commands for what the guided start would have offered."""
    say("Next:")
    for step in next_steps(Context.load(result.vault), result.is_default):
        say(f"  {step.action}: `{_command_line(result, *step.arguments)}`")
    if result.published_to:
        say(f"  Sync agent memory: `{_command_line(result, 'sync')}`")
        if not result.auto_sync:
            say(f"  {AUTO_SYNC.action}: `{_command_line(result, *AUTO_SYNC.arguments)}`")
    say(f"  See what needs attention: `{_command_line(result, 'check')}`")
    say(f"  Write a session note: `{_command_line(result, 'update', 'Title', '--body', '…')}`")


def say_candidates(result: InitResult) -> None:
    """Print the candidates for each choice in doubt, each with the command that takes it."""
    for setting, what in (("index", "the vault's map"), ("sessions", "the sessions folder")):
        candidates = [found for found in result.candidates if found.setting == setting]
        if candidates:
            say(f"{getattr(result, setting)} is only the default. One of these may be {what}:")
        for found in candidates:
            say(f"  {found.path}: {found.reason}")
            value = as_argument(found.path)
            say(f"    `{_command_line(result, 'init', f'--{setting}', value)}`")


def _command_line(result: InitResult, *arguments: str) -> str:
    """Return a command to paste, which names the vault unless that is the default one."""
    vault = () if result.is_default else ("--vault", home_relative(result.vault))
    return shlex.join(("vaultkit", *arguments, *vault))


def _agent_steps() -> Iterator[Step]:
    for client, name in CLIENT_NAMES.items():
        # A desktop app or an editor's extension has settings, and no command on PATH.
        is_installed = shutil.which(client) or client_files(client).hooks.parent.is_dir()
        if is_installed and _needs_setting_up(client):
            writes = _CODEX_WRITES if client == "codex" else ""
            yield Step(
                f"Set up {name}",
                f"This adds vaultkit's skill, hooks and MCP server to your {name} settings, so "
                f"that each session starts with a brief.{writes} "
                f"`setup {client} --remove` undoes it.",
                ("setup", client),
            )


def _needs_setting_up(client: str) -> bool:
    try:
        return bool(setup_client(client, dry_run=True).changed)
    except VaultkitError:
        return True  # `setup` itself will say what is in its way.


def _plugin_step(root: Path) -> Iterator[Step]:
    try:
        is_opened = (root / obsidian_config_folders(root)[0]).is_dir()
        is_needed = is_opened and bool(setup_plugin(root, dry_run=True).changed)
    except VaultkitError:
        is_needed = True
    if is_needed:
        yield Step(
            "Install the Obsidian plugin",
            "This copies three files into Obsidian's plugins folder. You then enable it there.",
            ("setup", "obsidian"),
        )


def _link_step(context: Context) -> Iterator[Step]:
    settings = context.settings
    unlinked = unlinked_sessions(Survey(context)) if context.root.exists() else []
    if count := sum(not settings.is_dismissed("unlinked-session", path) for path in unlinked):
        yield Step(
            f"Link {plural(count, 'unlinked session')}",
            f"This adds a line for each to {settings.index} or its sub-index, and commits and "
            "pushes those lines, with any of the sessions that git does not have yet.",
            ("link",),
        )
