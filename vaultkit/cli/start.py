"""Commands: init, demo and status."""

import datetime
import shlex
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.options import DryRunOption, JsonOption, NoPushOption, VaultOption
from vaultkit.cli.output import finish, say
from vaultkit.cli.written import say_written
from vaultkit.files import home_relative, is_hidden
from vaultkit.text import days_ago, one_line, plural, shortened
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.memory.sources import Unmirrored
    from vaultkit.workflows.demo import DemoResult, Step
    from vaultkit.workflows.init import InitResult
    from vaultkit.workflows.status import Status

app = typer.Typer()
_LISTED = 5


@app.command()
def init(
    path: Annotated[str | None, typer.Argument(help="The vault's folder.")] = None,
    memory: Annotated[
        list[str] | None,
        typer.Option(metavar="PROJECT", help="Mirror this project's agent memory; '~' is home's."),
    ] = None,
    all_memory: Annotated[
        bool, typer.Option("--all-memory", help="Mirror all the agent memory on this machine.")
    ] = False,
    continuity: Annotated[
        str | None, typer.Option(metavar="DIR", help="Keep handoffs and decisions in this folder.")
    ] = None,
    fallback: Annotated[
        str | None, typer.Option(metavar="DIR", help="Park handoffs here while that one is away.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="This machine's name.")] = None,
    branch: Annotated[str | None, typer.Option(help="The branch that notes go to.")] = None,
    default: Annotated[
        bool, typer.Option("--default", help="Make this the default vault, in place of another.")
    ] = False,
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Create a vault, or adopt one and detect its layout.

    It overwrites nothing, and can be run again to add to the settings.

    \b
    vaultkit init ~/vault --memory '~' --name laptop
    """
    if not dry_run:
        _say_if_first_run()
    result = Vault.init(
        Vault(vault).path if path is None and vault is not None else path,
        memory=memory or (),
        all_memory=all_memory,
        continuity=continuity,
        fallback=fallback,
        name=name,
        branch=branch,
        default=default,
        push=not no_push,
        dry_run=dry_run,
    )
    finish(result, as_json, _show_init)


def _say_if_first_run() -> None:
    from vaultkit.admission.scanner import is_prepared

    if sys.stderr.isatty() and not is_prepared():
        say("Preparing the secret scanner, once for this machine…", stream=sys.stderr)


def _show_init(result: "InitResult") -> None:
    verb = "Would set up" if result.dry_run else "Created" if result.is_new else "Using"
    say(f"{verb} the vault at {home_relative(result.vault)}, as the machine {result.machine}.")
    for key in ("index", "sub_indexes", "sessions", "mirror", "continuity"):
        value = getattr(result, key)
        if value and (key != "mirror" or result.sources):
            text = value if isinstance(value, str) else ", ".join(value)
            _row(key, text + " (found)" * (key in result.detected))
    _row("memory", ", ".join(result.sources) or "none is mirrored")
    _row("default", "yes" if result.is_default else "no; pass --default to make it so")
    _show_unmirrored(result.unmirrored)
    if result.changed:
        say_written(result)
    if not result.dry_run:
        first = "sync` to fill the mirror" if result.sources else 'update "Title" --body "…"`'
        say(f"Next: `vaultkit {first}, `vaultkit check`, `vaultkit setup claude`.")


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
    from vaultkit.workflows.demo import demo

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


@app.command()
def status(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Show unsaved and queued work, and the mirror's age.

    \b
    vaultkit status
    """
    finish(Vault(vault).status(), as_json, _show_status)


def _show_status(status: "Status") -> None:
    _row("vault", home_relative(status.vault))
    _row("branch", _branch(status))
    hidden = set(filter(is_hidden, status.uncommitted))
    for label, items, fix in (
        ("uncommitted", [path for path in status.uncommitted if path not in hidden], "sync --all"),
        ("hidden", sorted(hidden), "sync --include PATH"),
        ("queued", status.queued, "sync"),
        ("parked", [path.name for path in status.parked], "sync"),
        ("unlinked", status.unlinked, "link"),
    ):
        if items:
            _row(label, f"{len(items):,}: {shortened(', '.join(items), 100)} (`vaultkit {fix}`)")
    health = "needs attention (`vaultkit check`)" if status.mirror_stale else "up to date"
    _row("mirror", f"{', '.join(status.sources)}: {health}" if status.sources else "not set up")
    for machine in status.machines:
        name = machine.name + " (here)" * machine.is_this_machine
        ages = f"checked {_ago(machine.checked)}, changed {_ago(machine.changed)}"
        _row("", f"{name}: {plural(machine.facts, 'fact')}, {ages}")
    for question in status.questions:
        _row("question", f"{question.id}: {shortened(one_line(question.text), 100)}")
    _show_unmirrored(status.unmirrored)


def _branch(status: "Status") -> str:
    if not status.branch:
        return "none: HEAD is detached" if status.is_git else "none: not a git repository"
    if not status.remote:
        return f"{status.branch}, with no remote"
    gaps = [f"{status.unpushed} unpushed"] * bool(status.unpushed)
    gaps += [f"{status.behind} behind"] * bool(status.behind)
    return f"{status.branch} → {status.remote}, {' and '.join(gaps) or 'in sync'}"


def _ago(day: datetime.date | None) -> str:
    return f"{day} ({days_ago(day)})" if day else "never"


def _row(label: str, text: str) -> None:
    say(f"  {label.replace('_', '-'):<12} {text}")


def _show_unmirrored(found: "tuple[Unmirrored, ...]") -> None:
    if found:
        say("Agent memory that is not mirrored (mirroring publishes it to the vault's remote):")
    for memory in sorted(found, key=lambda memory: -memory.files)[:_LISTED]:
        how = f"`{memory.command}`" if memory.command else "its project is not on this machine"
        name = memory.project or home_relative(memory.folder)
        say(f"  {name}, {plural(memory.files, 'file')}: {how}")
    if len(found) > _LISTED:
        say(f"  and {len(found) - _LISTED} more (--json lists them): `vaultkit init --all-memory`")
