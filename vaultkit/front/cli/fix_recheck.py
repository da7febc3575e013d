"""The commands `fix` and `recheck`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.core.base.text import one_line, plural, some
from vaultkit.front.cli.one_project import OneProjectOption, check_command, whole_vault
from vaultkit.front.cli.options import (
    DryRunOption,
    JsonOption,
    NoPushOption,
    RepoOption,
    VaultOption,
)
from vaultkit.front.cli.output import finish, say
from vaultkit.front.cli.written import say_written
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.checks import FixResult, RecheckResult

app = typer.Typer()


@app.command()
def fix(
    notes: Annotated[
        list[str] | None, typer.Argument(help="Mend just these notes. Default: every note.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="CODE,...", help="Mend these finding codes alone.")
    ] = None,
    repo: OneProjectOption = None,
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Apply the fixes that need no judgement, and show each.

    It mends a path or a link that was certainly renamed, your other machine's home folder, an
    unindexed fact, an unlinked session and a pending restore. It commits in no project.

    \b
    vaultkit fix --repo . --dry-run
    """
    push = not no_push
    if repo is not None and vault is None:
        result = Vault.fix_repo(repo, notes or (), only=only, push=push, dry_run=dry_run)
    else:
        chosen = whole_vault(vault)
        result = chosen.fix(notes or (), only=only, repo=repo, push=push, dry_run=dry_run)
    finish(result, as_json, lambda fixed: _show_fix(fixed, repo))


@app.command()
def recheck(
    note: Annotated[str, typer.Argument(help="The fact, by its name or its path.")],
    verified: Annotated[
        str, typer.Option(metavar="HOW", help="What you held it against, such as a file or a test.")
    ],
    repo: RepoOption = None,
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record that a fact was held against its sources today, and is true.

    That clears its needs-review finding until the code changes again.

    \b
    vaultkit recheck project_postage --verified "read src/postage.py"
    """
    push = not no_push
    if vault is None:
        result = Vault.recheck_repo(repo, note, verified=verified, push=push, dry_run=dry_run)
    else:
        chosen = Vault(vault)
        result = chosen.recheck(note, verified=verified, repo=repo, push=push, dry_run=dry_run)
    finish(result, as_json, _show_recheck)


def _show_fix(result: "FixResult", repo: str | None) -> None:
    for change in result.fixed:
        place = f"{change.path}:{change.line}" if change.line else change.path
        say(one_line(f"{place}: {change.code}"))
        if change.before:
            say(f"  - {change.before}", color="red")
        say(f"  + {change.after}" if change.line else f"  {change.after}", color="green")
    if not result.fixed and result.left:
        say("Nothing can be mended without judgement.")
    elif not result.fixed:
        say(
            "Nothing was mended: see the warnings." if result.warnings else "Nothing needs mending."
        )
    elif result.dry_run:
        say(f"Dry run: {plural(len(result.fixed), 'change')} would be made. Nothing was written.")
    else:
        say(f"Made {plural(len(result.fixed), 'change')}.")
        say_written(result)
    if result.kept:
        say(f"The old text is kept in {some(result.kept, 2)}.")
    if result.left:
        counts = Counter(item.code for item in result.left)
        left = ", ".join(f"{count:,} {code}" for code, count in counts.items())
        say(f"Left for you: {left}. `{check_command(repo)} --all` lists them.")


def _show_recheck(result: "RecheckResult") -> None:
    if result.dry_run:
        say(f"Dry run: {result.path} would be marked as rechecked today.")
    else:
        say(f"Marked {result.path} as rechecked today.")
        say_written(result)
