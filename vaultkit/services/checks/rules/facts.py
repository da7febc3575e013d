"""Dates in facts: an expiry that has passed, and words such as "yesterday"."""

import datetime
from collections.abc import Iterator

from vaultkit.content.memory.fact import expiry_of, fact_fields
from vaultkit.core.base.cache import Cache, digest_of
from vaultkit.core.base.dates import written_date
from vaultkit.core.base.results.checks import Finding
from vaultkit.core.base.text import plural, shortened
from vaultkit.services.checks.finding import Rule, check, finding, run_text
from vaultkit.services.checks.scope import Scope
from vaultkit.services.checks.standing import StandingNote

_PRUNE = ("prune", "--expired", "--reason", "Past its expiry date")


@check(Rule("expired", "warning", "Expired facts", "notes", 25))
def expired(scope: Scope) -> Iterator[Finding]:
    """Report a fact whose `expires` day has passed, or cannot be read."""
    today = datetime.date.today()
    for fact in scope.standing.facts:
        spelling, expiry = expiry_of(fact_fields(fact.text))
        if expiry is None and any(map(str.isdigit, spelling)):
            yield finding(
                "expired",
                fact.path,
                f"It may have expired: “{shortened(spelling, 40)}” is not a year, month and day.",
                "Write `expires` as YYYY-MM-DD.",
            )
        elif expiry and expiry < today:
            yield finding(
                "expired",
                fact.path,
                f"It expired on {expiry}, {plural((today - expiry).days, 'day')} ago.",
                f"Run {run_text(*_PRUNE)}, or give it a later `expires`.",
                command=_PRUNE,
            )


@check(Rule("relative-date", "info", "Dates such as “yesterday”", "project", 80))
def relative_dates(scope: Scope) -> Iterator[Finding]:
    with Cache(scope.standing.root, "no-relative-dates") as clean:
        for memory in scope.standing.memories:
            for name, text in memory.texts.items():
                path, stamp = scope.standing.label_of(memory, name), digest_of(text)
                if written_date(name) or clean.find(
                    path, stamp
                ):  # a dated name says what "today" was
                    continue
                if not (found := list(_relative_dates(StandingNote(path, text)))):
                    clean.put(path, True, stamp)
                yield from found


def _relative_dates(fact: StandingNote) -> Iterator[Finding]:
    from vaultkit.core.notes import claims

    fields = fact_fields(fact.text)
    written = written_date(fields.get("date") or fields.get("modified", ""))
    phrases = claims.relative_dates(fact.text, written or datetime.date.today())
    first_uses = {each.phrase.lower(): each for each in reversed(phrases)}
    for each in first_uses.values():
        fix = "Write the date that was meant."
        if written:
            fix = f"Write the date: {each.suggestion}, if this was written on {written}."
        message = f"“{each.phrase}” means another day each time that it is read."
        yield finding("relative-date", fact.path, message, fix, line=each.line, target=each.phrase)
