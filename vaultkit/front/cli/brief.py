"""The command `brief`."""

from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.core.base.config import DEFAULT_BUDGET
from vaultkit.front.cli.options import JsonOption, ProjectOption, RepoOption, VaultOption
from vaultkit.front.cli.output import DONE, FOUND, finish, say, warn
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.handoffs import Brief

app = typer.Typer()


@app.command(epilog="Example: vaultkit brief --budget 4000")
def brief(
    project: ProjectOption = None,
    repo: RepoOption = None,
    budget: Annotated[
        int, typer.Option(metavar="CHARS", help="The most characters to print.")
    ] = DEFAULT_BUDGET,
    test: Annotated[
        bool, typer.Option("--test", help="Exit 1 if a fresh agent could not start from it.")
    ] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print what an agent with no context needs to start. Uses no network."""
    result = Vault(vault).brief(project=project, repo=repo, budget=budget)
    if test or as_json:
        code = FOUND if test and (result.missing or result.expired) else DONE
        finish(result, as_json, _show_test, code)
    say(result.text)
    warn(warning for warning in result.warnings if warning not in result.text)


def _show_test(result: "Brief") -> None:
    from vaultkit.commands.brief import UNREAD

    for what in result.missing:
        say(f"A fresh agent could not learn: {what}", color="red")
    for fact in result.expired:
        say(f"Costs budget, but has expired: {fact}", color="red")
    if result.left_out and result.missing:
        say("fix: If the budget cut it, raise --budget, or end threads with `vaultkit close`.")
    if UNREAD in result.missing:
        say("fix: Make the handoffs readable, as the warnings say.")
    elif result.missing:
        say("fix: Write a handoff with every field, --verified too: `vaultkit handoff --help`.")
    if result.expired:
        say("fix: Run `vaultkit prune --expired --reason expired`, or change `expires`.")
    if not result.missing and not result.expired:
        say(f"A fresh agent could start on {result.project} from this brief.", color="green")
