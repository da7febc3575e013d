"""Commands: The link graph, the audit and the report."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from vaultkit.cli.findings import show_findings
from vaultkit.cli.options import DryRunOption, JsonOption, NoPushOption, VaultOption
from vaultkit.cli.output import DONE, FOUND, finish, say
from vaultkit.cli.progress import progress_bar
from vaultkit.cli.written import say_written
from vaultkit.text import plural
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.workflows.dismiss import DismissResult
    from vaultkit.workflows.graph import GraphExport
    from vaultkit.workflows.report import ReportResult

app = typer.Typer()

_FAILING = {
    "error": ("error",),
    "warning": ("error", "warning"),
    "info": ("error", "warning", "info"),
    "never": (),
}


@app.command(epilog="Example: vaultkit check --only unlinked-session,broken-link")
def check(
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE,...", help="Look for these finding codes alone, and list all."),
    ] = None,
    fail_on: Annotated[
        Literal["error", "warning", "info", "never"],
        typer.Option(help="The least severity that makes the exit code 1."),
    ] = "warning",
    everything: Annotated[
        bool, typer.Option("--all", help="List every finding, not one screen of them.")
    ] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Audit the index, links, memory and git. Writes nothing, and uses no network."""
    with progress_bar() as progress:
        result = Vault(vault).check(only, progress=progress)
    code = FOUND if any(result.counts[level] for level in _FAILING[fail_on]) else DONE
    finish(result, as_json, lambda r: show_findings(r, in_full=everything or bool(only)), code)


@app.command(epilog="Example: vaultkit dismiss orphan Inbox.md --until 2030-01-31")
def dismiss(
    code: Annotated[str, typer.Argument(metavar="CODE", help="The finding's code.")],
    subject: Annotated[
        str,
        typer.Argument(metavar="PATH|MACHINE", help="Its path, its target, or a machine's name."),
    ],
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="The last day of silence. Default: no end.")
    ] = None,
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Silence one finding. It is noted in vaultkit.toml, committed and pushed."""
    result = Vault(vault).dismiss(code, subject, until=until, push=not no_push, dry_run=dry_run)
    finish(result, as_json, _show_dismissed)


@app.command(epilog="Example: vaultkit report --output report.html")
def report(
    format: Annotated[
        Literal["text", "markdown", "html"] | None,
        typer.Option(help="Default: by the suffix of --output, or else text."),
    ] = None,
    output: Annotated[
        str | None, typer.Option(metavar="FILE", help="Save the report instead of printing it.")
    ] = None,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show unlinked sessions, cut-off notes and mirror health."""
    with progress_bar() as progress:
        result = Vault(vault).report(format, output=output, dry_run=dry_run, progress=progress)
    finish(result, as_json, _show_saved if result.output else _show_text)


@app.command(epilog="Example: vaultkit graph --format mermaid --around Index")
def graph(
    format: Annotated[
        Literal["json", "graphml", "mermaid"], typer.Option(help="What to print.")
    ] = "json",
    around: Annotated[
        str | None, typer.Option(metavar="NOTE", help="Keep only this note and its neighbours.")
    ] = None,
    depth: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many links away --around reaches.")
    ] = 1,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Export the link graph, resolved as Obsidian resolves it."""
    result = Vault(vault).export_graph(format, around=around, depth=depth)
    finish(result, as_json or format == "json", _show_text)


def _show_dismissed(result: "DismissResult") -> None:
    verb = "Would dismiss" if result.dry_run else "Dismissed"
    ending = f" until {result.until}" if result.until else ""
    say(f"{verb} {result.code} for {result.subject}{ending}.")
    say_written(result)


def _show_saved(result: "ReportResult") -> None:
    counts = f"{len(result.unlinked):,} of {plural(result.sessions, 'session')} unlinked"
    say(f"{'Would write' if result.dry_run else 'Wrote'} {result.output}: {counts}.")


def _show_text(result: "GraphExport | ReportResult") -> None:
    say((result.text or "").removesuffix("\n"))
