"""The questions that `init` asks at a terminal, and the steps that follow the answers.

Every question comes before the first write. So Ctrl-C leaves nothing half done, and the secret
rules compile while the user reads.
"""

import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import typer

from vaultkit.commands.init import publishing_address
from vaultkit.content.memory.choosing import unmirrored
from vaultkit.content.memory.mirror import Mirror
from vaultkit.content.memory.waiting import waiting_projects
from vaultkit.core.base.config import CONFIG_NAME
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import home_relative
from vaultkit.core.base.machine import load_machine
from vaultkit.core.base.results.state import Candidate, InitResult
from vaultkit.core.base.text import plural
from vaultkit.core.context import Context
from vaultkit.core.secrets import scanner
from vaultkit.front.cli.next_steps import AUTO_SYNC, Step, next_steps
from vaultkit.front.cli.output import DONE, FOUND, INTERRUPTED, UNFINISHED, say
from vaultkit.front.cli.progress import progress_bar
from vaultkit.services.setup.layout import plan_layout
from vaultkit.services.setup.layout_candidates import LayoutFinder

_LAYOUT_QUESTIONS = {
    "sessions": "Which folder holds your session notes?",
    "index": "Which note is the map of your vault?",
}
_WIDTH = 78


@dataclass
class Answers:
    """The options for `init` that the user gave or chose, and the steps to run after it."""

    index: str | None
    sessions: str | None
    memory: list[str]
    steps: list[Step] = field(default_factory=list)
    auto_sync: bool | None = None


def is_at_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


def is_set_up(root: Path) -> bool:
    """Tell whether the vault has its settings, and this machine has run `init` before."""
    return (root / CONFIG_NAME).exists() and load_machine().default_vault is not None


def ask(root: Path, answers: Answers, becomes_default: bool, *, offers_memory: bool) -> None:
    """Ask about each doubt and each step that is left, and add the replies to `answers`."""
    scanner.start_loading()
    say(f"Setting up the vault at {home_relative(root)}. Nothing changes until you have answered.")
    with progress_bar() as progress:
        finder = LayoutFinder(root, progress)
        plan = plan_layout(finder, answers.index, answers.sessions)
    for key in _LAYOUT_QUESTIONS:
        candidates = [found for found in plan.candidates if found.setting == key]
        while candidates:
            setattr(answers, key, _pick(key, candidates, getattr(plan.settings, key)))
            try:
                plan = plan_layout(finder, answers.index, answers.sessions)
                break
            except VaultkitError as error:
                say(str(error), color="red")

    machine = load_machine()
    is_default = becomes_default or machine.default_vault in (root, None)
    context = Context.of(root, plan.settings)
    chosen = _ask_for_memory(context) if offers_memory else []
    answers.memory += chosen
    answers.steps += filter(_confirm, next_steps(context, is_default))
    # `init` only names the sources. A sync publishes them, which a yes above has agreed to.
    is_empty = not (root / context.settings.mirror).exists()
    has_sources = not offers_memory or (context.consent.projects and is_empty)
    fill = Step("Fill the mirror now", _publishing(context), ("sync",))
    if chosen or (has_sources and _confirm(fill)):
        answers.steps.append(fill)
    has_memory = chosen or not offers_memory or context.consent.projects
    if has_memory and answers.auto_sync is None and context.consent.auto_sync is None:
        answers.auto_sync = _confirm(AUTO_SYNC)
    say()


def run_steps(result: InitResult, answers: Answers, *, push: bool) -> int:
    """Run the chosen commands and then `check`. Return 3 if one of them did not finish."""
    from vaultkit.front.cli.main import run

    commands = [step.arguments for step in answers.steps]
    code = DONE if result.finished else UNFINISHED
    for arguments in (*commands, ("check",)):
        say(f"\n$ vaultkit {' '.join(arguments)}", color="cyan")
        # The agents are set up only for the default vault, which they find with no path.
        options = [] if arguments[-1] in ("claude", "codex") else ["--vault", str(result.vault)]
        if not push and arguments[0] in ("link", "sync"):
            options.append("--no-push")
        outcome = run([*arguments, *options])
        if outcome == INTERRUPTED:
            return outcome
        if outcome not in (DONE, FOUND):
            code = UNFINISHED
    return code


@contextmanager
def showing_first_run() -> Iterator[None]:
    """At a terminal, show the time pass while `init` waits for the secret rules to compile."""
    if not sys.stderr.isatty() or scanner.is_prepared():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    text = TextColumn("Preparing the secret scanner. This takes about ten seconds, once.")
    columns = SpinnerColumn(), text, TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        progress.add_task("", total=None)
        yield


def _pick(key: str, candidates: list[Candidate], default: str) -> str:
    """Return the candidate, the default or the path that the user chooses."""
    reasons = {found.path: found.reason for found in candidates}
    reasons.setdefault(default, "vaultkit's default")
    say(f"\n{_LAYOUT_QUESTIONS[key]}")
    paths = {str(number): path for number, path in enumerate(reasons, 1)}
    for number, path in paths.items():
        say(f"  {number}. {path}: {reasons[path]}")
    on_enter = str(list(reasons).index(default) + 1)
    while True:
        reply = str(typer.prompt("Type a number or a path", default=on_enter)).strip()
        if reply in paths or not reply.isdecimal():
            return paths.get(reply, reply)
        say(f"The numbers go from 1 to {len(paths)}.", color="red")


def _ask_for_memory(context: Context) -> list[str]:
    """Return the projects whose agent memory the user agrees to publish."""
    mirror = Mirror.read(context)
    found = dict.fromkeys(waiting_projects(mirror), 0)
    found |= {memory.project: memory.files for memory in unmirrored(mirror) if memory.project}
    if not found:
        return []
    consequence = _publishing(context)
    projects = sorted(found, key=lambda project: -found[project])
    say("\nThis machine does not mirror the agent memory of these projects:")
    for number, project in enumerate(projects, 1):
        say(f"  {number}. {project}, {plural(found[project], 'file')}")
    _explain(consequence)
    if len(projects) == 1:
        return projects if typer.confirm("Mirror it?") else []
    by_number = {str(number): project for number, project in enumerate(projects, 1)}
    while True:
        reply = str(typer.prompt("Mirror which? Type numbers, all or none", default="none"))
        words = reply.lower().replace(",", " ").split()
        if words in (["all"], ["none"], ["no"], ["n"]):
            return projects if words == ["all"] else []
        if all(word in by_number for word in words):
            return [by_number[word] for word in words]
        say(f"The numbers go from 1 to {len(projects)}.", color="red")


def _publishing(context: Context) -> str:
    readers = "the repository around it" if context.is_part_of_a_repository else "the vault"
    return (
        f"This copies agent memory to {context.settings.mirror}/ and publishes it in "
        f"{publishing_address(context.root)}, now and at every update and sync. "
        f"Anyone who can read {readers} can then read it."
    )


def _confirm(step: Step) -> bool:
    say(f"\n{step.action}?")
    _explain(step.consequence)
    return typer.confirm("Do it?")


def _explain(consequence: str) -> None:
    for line in textwrap.wrap(consequence, _WIDTH, break_long_words=False, break_on_hyphens=False):
        say(f"  {line}")
