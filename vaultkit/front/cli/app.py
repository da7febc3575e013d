"""The tree of commands."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command_name

import vaultkit
from vaultkit.front.cli.output import say

# The help lists commands by job, in this order. Each word is a module in this folder.
_JOBS = {
    "Every day": "update brief handoff close overview search check status sync",
    "Agent memory": "fix_recheck memory",
    "Tending the vault": "link report dismiss graph archive",
    "Decisions and questions": "decide_confirm log_ask_answer",
    "Setting up": "init setup demo",
    "Run by agents": "hook_mcp",
}
_EPILOG = "Start with `vaultkit demo`, then `vaultkit init PATH`. Add --debug for a traceback."
_SUMMARY_CHARS = 120


class Interrupted(Exception):
    """The user pressed Ctrl-C. The text says what was saved."""


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Run the command. Left to itself, typer would exit on Ctrl-C without a word."""
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt as interrupt:
            notes = getattr(interrupt, "__notes__", ["Run the command again to finish it."])
            raise Interrupted(notes[0]) from interrupt

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """List the commands under one heading for each job."""
        width = max(map(len, self.commands))
        for job, modules in _JOBS.items():
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(_SUMMARY_CHARS))
                for module in modules.split()
                for name in _names_in(module)
            ]
            with formatter.section(job):
                formatter.write_dl(rows)


def _group(module: str) -> typer.Typer:
    group: typer.Typer = import_module(f"vaultkit.front.cli.{module}").app
    return group


def _names_in(module: str) -> list[str]:
    """Return the names of a module's commands."""
    group = _group(module)
    names = [get_command_name(c.callback.__name__) for c in group.registered_commands if c.callback]
    return names + [str(inner.name) for inner in group.registered_groups]


def _top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version or context.invoked_subcommand is None:
        say(f"vaultkit {vaultkit.__version__}" if version else context.get_help())
        raise typer.Exit


def tree(command: str = "") -> typer.Typer:
    """Build the tree. For a command with a module of its own, the others are not even imported."""
    app = typer.Typer(
        cls=_Commands,
        help="Keep your coding agents' memory in an Obsidian vault under git.",
        epilog=_EPILOG,
        context_settings={"help_option_names": ["-h", "--help"]},
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback(invoke_without_command=True)(_top)
    modules = " ".join(_JOBS.values()).split()
    if command in modules and command in _names_in(command):
        app.add_typer(_group(command))
        return app
    for module in modules:
        app.add_typer(_group(module))
    return app


def __getattr__(name: str) -> typer.Typer:
    """Build the whole tree for whoever imports `app`."""
    if name != "app":
        raise AttributeError(name)
    return tree()
