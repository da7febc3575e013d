"""The command `overview`."""

import shutil
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.core.base.text import shortened
from vaultkit.front.cli.options import JsonOption, VaultOption
from vaultkit.front.cli.output import finish, say
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.overview import Overview
    from vaultkit.services.views.overview.wording import Line, Section

app = typer.Typer()

_UNKNOWN_SCREEN = (160, 30)
_SPARE_ROWS = 2  # for the last line and the next prompt
_LEAST_TEXT = 50


@app.command(epilog="Example: vaultkit overview --since 2030-01-01 --project shop")
def overview(
    since: Annotated[
        str | None,
        typer.Option(metavar="YYYY-MM-DD", help="List sessions from this day. Default: a week."),
    ] = None,
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Show only this project.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="List everything in full, not one screen of it.")
    ] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what is open, waiting for you and stale, in all projects."""
    result = Vault(vault).overview(since=since, project=project)
    finish(result, as_json, lambda _: _show(result, everything))


def _show(result: "Overview", in_full: bool) -> None:
    from vaultkit.services.views.overview.wording import sections_of

    sections = sections_of(result)
    if not sections:
        start = "Not everything was read. In the rest, nothing" if result.warnings else "Nothing"
        say(f"{start} is open or waiting, and there is no session since {result.since}.")
        return
    columns, rows = shutil.get_terminal_size(_UNKNOWN_SCREEN)
    texts = [[_text(line, None if in_full else columns) for line in s.lines] for s in sections]
    counts = list(map(len, texts)) if in_full else _screenful(texts, columns, rows)
    for section, lines, count in zip(sections, texts, counts, strict=True):
        _say_heading(section, count)
        for line in lines[:count]:
            say(line)
    if sum(counts) < sum(map(len, texts)):
        say("`vaultkit overview --all` lists the rest.")


def _say_heading(section: "Section", shown: int) -> None:
    total = len(section.lines)
    count = f"{total:,}" if shown == total else f"{shown} of {total:,}"
    say(f"{section.title} ({count})", color="yellow" if section.is_urgent else "cyan")


def _text(line: "Line", columns: int | None) -> str:
    """Write a line with its action, which is never cut."""
    text = f"  {line.project}: {line.text}" if line.project else f"  {line.text}"
    action = f"  → {line.action or line.path}"
    if columns:
        room = columns - len(action)
        # A narrow screen gets two rows that say enough, and not one that says nothing.
        text = shortened(text, room if room >= _LEAST_TEXT else columns + room)
    return text + action


def _screenful(sections: list[list[str]], columns: int, rows: int) -> list[int]:
    """Share the rows out in turns, so that a long section hides no other. Each gets one line."""
    counts = [0] * len(sections)
    rows -= len(sections) + _SPARE_ROWS
    for turn in range(max(map(len, sections))):
        for position, lines in enumerate(sections):
            if turn < len(lines):
                rows -= 1 + (len(lines[turn]) - 1) // columns
                if rows < 0 and turn:
                    return counts
                counts[position] += 1
    return counts
