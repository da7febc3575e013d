"""The command `report`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from vaultkit.core.base.text import plural
from vaultkit.front.cli.options import DryRunOption, JsonOption, VaultOption
from vaultkit.front.cli.output import finish, say
from vaultkit.front.cli.progress import progress_bar
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.checks import ReportResult


app = typer.Typer()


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
    """Write the weekly review, with unlinked sessions and memory health."""
    with progress_bar() as progress:
        result = Vault(vault).report(format, output=output, dry_run=dry_run, progress=progress)
    finish(
        result, as_json, _show_saved if result.output else lambda r: say(r.text.removesuffix("\n"))
    )


def _show_saved(result: "ReportResult") -> None:
    counts = f"{len(result.unlinked):,} of {plural(result.sessions, 'session')} unlinked"
    say(f"{'Would write' if result.dry_run else 'Wrote'} {result.output}: {counts}.")
