"""The command `status`."""

import datetime
from typing import TYPE_CHECKING

import typer

from vaultkit.core.base.files import home_relative, is_hidden
from vaultkit.core.base.text import days_ago, one_line, plural, shortened, some
from vaultkit.front.cli.options import JsonOption, VaultOption
from vaultkit.front.cli.output import finish
from vaultkit.front.cli.rows import say_row, say_unmirrored
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.state import Status

app = typer.Typer()


@app.command()
def status(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Show unsaved and queued work, and the mirror's age.

    \b
    vaultkit status
    """
    finish(Vault(vault).status(), as_json, _show_status)


def _show_status(status: "Status") -> None:
    from vaultkit.services.views.overview.wording import waiting_counts

    say_row("vault", home_relative(status.vault))
    say_row("branch", _branch(status))
    hidden = set(filter(is_hidden, status.uncommitted))
    for label, items, fix in (
        ("uncommitted", [path for path in status.uncommitted if path not in hidden], "sync --all"),
        ("queued", status.queued, "sync"),
        ("parked", [path.name for path in status.parked], "sync"),
        ("unlinked", status.unlinked, "link"),
    ):
        if items:
            say_row(label, f"{len(items):,}: {shortened(', '.join(items), 100)} (`vaultkit {fix}`)")
    if hidden:
        # Obsidian rewrites files in its own folder all day, so their names would only be noise.
        places = some(sorted({"".join(path.partition("/")[:2]) for path in hidden}))
        say_row("hidden", f"{len(hidden):,} uncommitted: {places} (`vaultkit sync --include PATH`)")
    say_row("mirror", _mirror(status))
    _show_projects(status)
    for position, machine in enumerate(status.machines):
        name = f"{machine.name} (here)" if machine.is_this_machine else machine.name
        ages = f"checked {_ago(machine.checked)}, changed {_ago(machine.changed)}"
        say_row("" if position else "machines", f"{name}: {plural(machine.facts, 'fact')}, {ages}")
    if waiting := waiting_counts(**status.waiting):
        say_row("waiting", f"{', '.join(waiting)} (`vaultkit overview`)")
    for question in status.questions:
        say_row("question", f"{question.id}: {shortened(one_line(question.text), 100)}")
    say_unmirrored(status.unmirrored)


def _mirror(status: "Status") -> str:
    if not status.sources:
        return "not set up"
    if status.mirror_stale:
        return f"{some(status.sources)}: needs attention (`vaultkit check`)"
    away = {
        one.source for one in status.projects if one.state in ("elsewhere", "stopped", "waiting")
    }
    here = [source for source in status.sources if source not in away]
    return f"{some(here)}: up to date" if here else "nothing is mirrored from this machine"


def _show_projects(status: "Status") -> None:
    """Sum the projects up in a line for each state, however many there are."""
    if behind := [project for project in status.projects if project.behind]:
        facts = plural(sum(len(project.behind) for project in behind), "fact")
        where = some([project.source for project in behind])
        say_row("behind", f"{facts} in {where} (`vaultkit restore`)")
    labels = {
        "missing": "missing",
        "elsewhere": "not here",
        "stopped": "stopped",
        "waiting": "on offer",
    }
    for state, label in labels.items():
        if sources := [project.source for project in status.projects if project.state == state]:
            say_row(label, some(sources))
    if status.sources:
        say_row("auto_sync", "on" if status.auto_sync else "off (`vaultkit init --auto-sync`)")


def _branch(status: "Status") -> str:
    if not status.branch:
        return "none: HEAD is detached" if status.is_git else "none: not a git repository"
    if not status.remote:
        return f"{status.branch}, with no remote"
    counts = {"unpushed": status.unpushed, "behind": status.behind}
    gaps = [f"{count} {what}" for what, count in counts.items() if count]
    return f"{status.branch} → {status.remote}, {' and '.join(gaps) or 'in sync'}"


def _ago(day: datetime.date | None) -> str:
    if day and (day - datetime.date.today()).days > 2:
        return f"{day} (in the future: a clock is wrong)"
    return f"{day} ({days_ago(day)})" if day else "never"
