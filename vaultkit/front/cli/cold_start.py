"""Prints the cold-start test: the plain one, and the one with a client."""

from collections import Counter
from typing import TYPE_CHECKING

from vaultkit.core.base.caller import AGENT_NAMES
from vaultkit.core.base.files import home_relative
from vaultkit.core.base.text import one_line, plural, shortened
from vaultkit.front.cli.output import say
from vaultkit.front.cli.review import spent_words

if TYPE_CHECKING:
    from vaultkit.core.base.results.cold_start import ColdStartResult, Knowledge
    from vaultkit.core.base.results.handoffs import Brief

_MAX_TEXT = 400
_COLORS = {"knew": "green", "missed": "red", "unproved": "yellow", "unknown": "yellow"}
_CAN_READ = {
    "claude": "the project's own files",
    "codex": "any file that you can, the vault too, and both loaded your own ~/.codex/AGENTS.md",
}


def show_test(result: "Brief") -> None:
    _say_gaps(result)
    if not result.missing and not result.expired:
        say(f"A fresh agent could start on {result.project} from this brief.", color="green")


def _say_gaps(result: "Brief") -> None:
    from vaultkit.commands.brief import OVERTAKEN, UNREAD

    for what in result.missing:
        say(f"A fresh agent could not learn: {what}", color="red")
    for fact in result.expired:
        say(f"Costs budget, but has expired: {fact}", color="red")
    if OVERTAKEN in result.missing:
        say(
            "fix: Check the step against the commits that `vaultkit brief` names. If it is done or "
            f"dropped, run `{result.threads[0].close_command}`. If not, hand it off again."
        )
    lacking = set(result.missing) - {OVERTAKEN}
    if result.left_out and lacking:
        say("fix: If the budget cut it, raise --budget, or end threads with `vaultkit close`.")
    if UNREAD in result.missing:
        say("fix: Make the handoffs readable, as the warnings say.")
    elif lacking:
        say("fix: Write a handoff with every field, --verified too: `vaultkit handoff --help`.")
    if result.expired:
        say("fix: Run `vaultkit prune --expired --reason expired`, or change `expires`.")


def show_cold_start(result: "ColdStartResult") -> None:
    name = AGENT_NAMES[result.agent]
    _say_gaps(result)
    if not result.sent:
        say(f"Nothing recorded for {result.project} was found, so {name} was not started.")
    elif result.dry_run:
        for sent in result.sent:
            say(f"{home_relative(sent.name)}: {plural(len(sent.text), 'character')}")
        say(
            f"Dry run: {name} would be given these and {plural(len(result.records), 'record')}, "
            "masked, in up to 5 calls, and was not started. --json has the texts."
        )
    elif result.records:
        _say_records(result)
    else:
        say("No next step, blocker, decision or dead end was found, so no cold run was made.")
    if result.unsearched:
        say(f"Too much for one call, so not searched: {plural(result.unsearched, 'note')}.")
    if result.calls:
        say(f"{name} was called {plural(result.calls, 'time')}, and {spent_words(result.spent)}.")
    if result.passed:
        say(f"With the brief, {name} knew all that was tested on {result.project}.", color="green")


def _say_records(result: "ColdStartResult") -> None:
    for record in result.records:
        say(f"{record.kind.capitalize()}: {_short(record.text)}", color="cyan")
        where = ", which both runs could open" if record.in_project else ""
        say(f"  from {home_relative(record.note)}{where}")
        _say_knowledge("briefed", record.briefed)
        _say_knowledge("bare", record.bare)
    briefed = Counter[str](record.briefed.state for record in result.records)
    bare = Counter[str](record.bare.state for record in result.records)
    say()
    for label, states in (("Briefed, with memory", briefed), ("Bare, with neither", bare)):
        counts = ", ".join(f"{states[state]:,} {state}" for state in _COLORS if state in states)
        say(f"{label}: {counts}.")
    if result.briefed is not None or result.bare is not None:
        name = AGENT_NAMES[result.agent]
        say(f"The matching is {name}'s judgement. vaultkit checked only the quotes.")
        say(f"Both runs could read {_CAN_READ[result.agent]}.")
    if briefed["missed"]:
        say("fix: Repeat what was missed in an open handoff, a decision or the memory's index.")
        if result.left_out:
            say("fix: The budget cut this brief. End finished threads with `vaultkit close`.")


def _say_knowledge(run: str, knowledge: "Knowledge") -> None:
    state, quote = knowledge.state, f"“{_short(knowledge.quote)}”"
    detail = {"knew": f": {quote}", "unproved": f": {quote} is no quote from its answer"}
    say(f"  {run:<8} {state}{detail.get(state, '')}", color=_COLORS[state])


def _short(text: str) -> str:
    return shortened(one_line(text), _MAX_TEXT)
