"""The commands that verify memory: `review` hands out passages, and `recheck` takes verdicts."""

import json
import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.core.base.caller import AGENT_NAMES
from vaultkit.core.base.files import home_relative
from vaultkit.core.base.results import to_plain
from vaultkit.core.base.text import one_line, plural, some
from vaultkit.front.cli.options import (
    DryRunOption,
    JsonOption,
    NoPushOption,
    OneProjectOption,
    VaultOption,
)
from vaultkit.front.cli.output import FOUND, finish, say, say_changes, say_rejected, say_written
from vaultkit.front.cli.text_input import from_file
from vaultkit.services.views.coverage import coverage_counts
from vaultkit.vault import Vault

if TYPE_CHECKING:
    from vaultkit.core.base.results.checks import (
        AgentReviewResult,
        Packet,
        RecheckResult,
        ReviewResult,
    )
    from vaultkit.core.base.results.progress import ReviewProgress

app = typer.Typer()
_UNITS = {"input_tokens": "input token", "output_tokens": "output token", "turns": "turn"}
TimeoutOption = Annotated[
    float, typer.Option(metavar="SECONDS", help="With --agent: the longest that a call takes.")
]


@app.command()
def review(
    notes: Annotated[
        list[str] | None, typer.Argument(help="List all of these notes. Default: what is unread.")
    ] = None,
    repo: OneProjectOption = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="The most passages. Default: 20.")
    ] = None,
    agent: Annotated[
        str | None,
        typer.Option(metavar="claude|codex", help="Have this client review them, read-only."),
    ] = None,
    apply: Annotated[
        bool, typer.Option("--apply", help="With --agent: write the corrections.")
    ] = False,
    timeout: TimeoutOption = 600,
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the passages of memory that need a reader, the most doubtful first.

    An agent holds each against the code, and gives its verdicts to `vaultkit recheck --file`.
    With --agent your own client does that, at your cost. The exit code is then 1 if a claim was
    rejected, and 3 if the client failed. Each answer is saved at once, so the next run goes on.

    \b
    vaultkit review --repo . --limit 5
    vaultkit review --agent claude --apply
    """
    from vaultkit.core.base.results.checks import AgentReviewResult

    if vault is None:
        command = partial(Vault.review_repo, repo)
    else:
        command = partial(Vault(vault).review, repo=repo)
    result = command(
        notes or (),
        limit=limit,
        agent=agent,
        apply=apply,
        timeout=timeout,
        progress=partial(_say_progress, as_json),
        push=not no_push,
        dry_run=dry_run,
    )
    if isinstance(result, AgentReviewResult):
        code = FOUND if result.rejected and result.finished else None
        finish(result, as_json, _show_agent_review, code)
    finish(result, as_json, _show_review)


def _say_progress(as_json: bool, step: "ReviewProgress") -> None:
    words = f"[{step.done}/{step.total}] {step.text}"
    say(json.dumps({"progress": to_plain(step)}) if as_json else words, stream=sys.stderr)


def _show_agent_review(result: "AgentReviewResult") -> None:
    name, sent = AGENT_NAMES[result.agent], plural(len(result.passages), "passage")
    if result.dry_run:
        for packet in result.passages:
            say(f"{packet.note}, lines {packet.lines[0]} to {packet.lines[1]}: {packet.state}")
        say(f"Dry run: {name} would be sent {sent}, and was not started.")
    if result.calls or result.corrected:
        show_recheck(result)
    if result.calls:
        calls = plural(result.calls, "call")
        say(f"{name} was sent {sent} in {calls}, and {spent_words(result.spent)}.")
    _say_coverage(result)
    if result.waiting and not result.dry_run:
        say(f"Still waiting for a reader: {result.waiting:,}.")


def spent_words(spent: dict[str, float]) -> str:
    """Word what a client reported, to follow its name."""
    figures = (
        f"${value:,.2f}" if key == "cost_usd" else plural(int(value), _UNITS[key])
        for key, value in spent.items()
    )
    return f"says that it spent {', '.join(figures)}" if spent else "gave no cost"


def _show_review(result: "ReviewResult") -> None:
    for packet in result.passages:
        _show_packet(packet)
    _say_coverage(result)
    if result.passages:
        listed = f"{len(result.passages):,} of {result.waiting:,} listed."
        say(
            f"{listed} Give the verdicts to `vaultkit recheck --file -`, whose --help has the form."
        )
    elif result.coverage["false"]:
        say("No passage needs a reader. `vaultkit check --all` shows the false claims.")
    else:
        say("No passage needs a reader here.")


def _say_coverage(result: "ReviewResult") -> None:
    has_any = any(result.coverage.values())
    say(
        f"Memory has {coverage_counts(result.coverage)}."
        if has_any
        else "No memory of a project on this machine was found."
    )


def _show_packet(packet: "Packet") -> None:
    first, last = packet.lines
    say(f"{packet.note}, lines {first} to {last}: {packet.state}", color="cyan")
    say(f"  project: {home_relative(packet.repo) if packet.repo else 'none'}")
    if home_relative(packet.file) != packet.note:
        say(f"  file: {home_relative(packet.file)}")
    for reason in packet.reasons:
        say(f"  why: {reason}")
    if packet.check:
        say(f"  stored check, not run: {one_line(packet.check)}")
    for similar in packet.similar:
        say(f"  similar: {similar.note}: {similar.text}")
    for line in packet.text.split("\n"):
        say(f"  | {line}".rstrip())
    say()


@app.command()
def recheck(
    notes: Annotated[
        list[str] | None, typer.Argument(help="With --verified or --apply: notes, by name or path.")
    ] = None,
    file: Annotated[
        str | None, typer.Option(metavar="PATH|-", help="The verdicts, as JSON. `-` reads stdin.")
    ] = None,
    apply: Annotated[
        bool, typer.Option("--apply", help="Write the corrections: of --file, or those stored.")
    ] = False,
    target: Annotated[
        list[str] | None,
        typer.Option(metavar="WORDS", help="With NOTE --apply: correct these false words alone."),
    ] = None,
    verified: Annotated[
        str | None,
        typer.Option(
            metavar="HOW", help="Only note in a fact what you read. It leaves no receipt."
        ),
    ] = None,
    repo: OneProjectOption = None,
    no_push: NoPushOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check a reviewer's verdicts, and keep their proofs as receipts.

    A verdict is true, false or past. A passage with no claims is uncheckable. The exit code is 1
    if a claim is rejected.

    \b
    vaultkit recheck --repo . --file verdicts.json --apply

    \b
    {"verdicts": [{"note": "CLAUDE.md", "line": 12, "claims": [
      {"says": "retries three times", "verdict": "false",
       "correction": "retries five times",
       "proof": [{"path": "src/net.py", "quote": "MAX_RETRIES = 5"}]}]}]}

    \b
    The other proofs are {"exists": PATH}, {"missing": PATH}, {"lists": FOLDER},
    {"absent": TEXT, "in": PATH}, {"count": N, "of": TEXT, "in": PATH},
    {"merged": BRANCH}, {"unmerged": BRANCH} and {"note": NOTE, "quote": TEXT}.
    """
    verdicts = None if file is None else from_file(file).text
    if vault is None:
        command = partial(Vault.recheck_repo, repo)
    else:
        command = partial(Vault(vault).recheck, repo=repo)
    result = command(
        notes or (),
        verified=verified,
        verdicts=verdicts,
        apply=apply,
        target=target or (),
        push=not no_push,
        dry_run=dry_run,
    )
    show = show_recheck if verified is None else _show_stamped
    finish(result, as_json, show, FOUND if result.rejected else None)


def show_recheck(result: "RecheckResult") -> None:
    say_rejected(result.rejected)
    say_changes(result.corrected)
    for one in result.states:
        say(f"{one.note}, lines {one.lines[0]} to {one.lines[1]}: {one.state}")
    counts = (
        f"{plural(result.accepted, 'claim')} accepted, {len(result.rejected):,} rejected, "
        f"{plural(len(result.corrected), 'place')} corrected."
    )
    say(f"Dry run, so nothing was kept: {counts}" if result.dry_run else counts)
    has_false = any(one.state == "false" for one in result.states)
    if has_false and not (result.corrected or result.dry_run):
        say("`vaultkit check --all` shows each false claim, and how to correct it.")
    for path in result.kept:
        say(f"The old text is kept in {path}")
    if result.to_commit and not result.dry_run:
        say(f"Changed in the project, where vaultkit commits nothing: {some(result.to_commit, 8)}")
    if not result.dry_run:
        say_written(result)


def _show_stamped(result: "RecheckResult") -> None:
    if result.dry_run:
        say(f"Dry run: {some(result.paths)} would be marked as rechecked today.")
    else:
        say(f"Marked {some(result.paths)} as rechecked today.")
        say_written(result)
