"""`--plugin=LEVEL`: the hidden option with which the Obsidian plugin starts every command.

The level says which options and reply keys the plugin relies on. A vaultkit from before this
option refuses it as unknown, so a plugin never gets an answer that it would misread.
"""

import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import vaultkit
from vaultkit.content.memory.claude.settings import config_folder, expand
from vaultkit.content.memory.ledger import read_ledger
from vaultkit.content.memory.record import record_path
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import home_relative
from vaultkit.core.base.machine import codex_folder, load_machine
from vaultkit.core.context import Context, find_vault
from vaultkit.core.git.runner import interrupt_threads

# Raise the end, with `LEVEL` in the plugin's backend.ts, when the plugin comes to need something
# new. Raise the start when something that an older plugin needs is taken away.
LEVELS = range(1, 2)


def start_for_plugin(level: str, vault: str | None) -> None:
    """Refuse a plugin that does not fit, then take up this machine's name and profile."""
    if not level.isdecimal():
        raise VaultkitError("usage", "--plugin takes a number.", "Leave it out.")
    if int(level) not in LEVELS:
        code = "old-plugin" if int(level) < LEVELS.start else "old-command"
        older = code.removeprefix("old-")
        raise VaultkitError(code, f"The {older} is too old.", f"Upgrade the {older}.")
    signal.signal(signal.SIGINT, _interrupt)
    # What is wrong with the vault or the ledger is for the command to report.
    with suppress(VaultkitError, OSError):
        _follow_ledger(find_vault(vault))


def identity() -> dict[str, str | None]:
    """Return what the plugin's Test button shows. A machine has no name until its first write."""
    machine = load_machine()
    return {
        "version": vaultkit.__version__,
        "machine": machine.name if machine.name_is_fixed else None,
        "claude": home_relative(config_folder()),
        "codex": home_relative(codex_folder()),
    }


def _interrupt(*_: object) -> NoReturn:
    """End at once, with no git left. The plugin kills a command that takes long to do so."""
    interrupt_threads()
    raise KeyboardInterrupt


def _follow_ledger(vault: Path) -> None:
    """Replace a name or a default profile that this machine has provably not been using.

    The plugin passes on what the shell's profile sets, but a variable can also be set by hand or
    by an alias, or have changed since Obsidian started.
    """
    context = Context.load(vault)
    ledger, machine = read_ledger(context), context.machine
    is_known = machine.name_is_fixed and (vault / record_path(machine.name)).exists()
    if ledger.machine and not (is_known or ledger.former_name):
        os.environ["VAULTKIT_MACHINE"] = ledger.machine
    profiles = set(map(expand, ledger.profiles.values()))
    # Claude Code makes `projects` in each profile that it runs in, so one without it has moved.
    profiles = {one for one in profiles if (one / "projects").exists()} or profiles
    is_chosen = os.getenv("CLAUDE_CONFIG_DIR") or (config_folder() / "projects").exists()
    if len(profiles) == 1 and config_folder() not in profiles and not is_chosen:
        os.environ["CLAUDE_CONFIG_DIR"] = str(profiles.pop())
