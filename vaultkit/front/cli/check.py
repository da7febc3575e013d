"""The command `check`."""

from typing import Annotated, Literal

import typer

from vaultkit.front.cli.findings import show_findings
from vaultkit.front.cli.one_project import OneProjectOption, whole_vault
from vaultkit.front.cli.options import JsonOption, VaultOption
from vaultkit.front.cli.output import DONE, FOUND, finish
from vaultkit.front.cli.progress import progress_bar
from vaultkit.vault import Vault

app = typer.Typer()

_FAILING = {
    "error": ("error",),
    "warning": ("error", "warning"),
    "info": ("error", "warning", "info"),
    "never": (),
}


@app.command(epilog="Example: vaultkit check --repo . --only stale-reference,stale-status")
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
    repo: OneProjectOption = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Audit the index, links, memory and git. Writes nothing, and uses no network."""
    with progress_bar("notes or commits" if repo is None else "commits") as progress:
        if repo is not None and vault is None:
            result = Vault.check_repo(repo, only, progress=progress)
        else:
            result = whole_vault(vault).check(only, repo=repo, progress=progress)
    code = FOUND if any(result.counts[level] for level in _FAILING[fail_on]) else DONE
    in_full = everything or bool(only)
    finish(result, as_json, lambda r: show_findings(r, in_full=in_full, repo=repo), code)
