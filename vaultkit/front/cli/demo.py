"""The command `demo`."""

import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.front.cli.options import JsonOption
from vaultkit.front.cli.output import finish, say

if TYPE_CHECKING:
    from vaultkit.commands.demo import DemoResult, Step


app = typer.Typer()


@app.command()
def demo(
    keep: Annotated[
        bool, typer.Option("--keep", help="Keep the copy, to open in Obsidian.")
    ] = False,
    vault: Annotated[str | None, typer.Option("--vault", hidden=True)] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", hidden=True)] = False,
    as_json: JsonOption = False,
) -> None:
    """Try the main job on a throwaway copy of the sample vault.

    It touches no vault, agent memory or setting of yours.

    \b
    vaultkit demo --keep
    """
    from vaultkit.commands.demo import demo

    finish(
        demo(keep and not dry_run, (lambda _: None) if as_json else _show_step), as_json, _show_demo
    )


def _show_step(step: "Step") -> None:
    say(f"# {step.about}", color="cyan")
    say(f"$ {shlex.join(step.command)}")
    say(f"{step.output}\n(exit {step.exit_code})\n")


def _show_demo(result: "DemoResult") -> None:
    say(f"The copy is in {result.vault}." if result.vault else "The copy has been deleted.")
    say("For your own vault, run `vaultkit init PATH`.")
