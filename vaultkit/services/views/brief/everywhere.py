"""The part of a brief that quotes the facts for every project."""

import datetime
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from textwrap import indent
from typing import TYPE_CHECKING, NamedTuple

from vaultkit.content.handoffs.drive import Drive
from vaultkit.content.handoffs.fields import parse_fields
from vaultkit.content.memory.everywhere import read_everywhere, texts_of
from vaultkit.content.memory.fact import fact_fields, past_expiry, split_fact
from vaultkit.core.base.dates import with_age
from vaultkit.core.base.files import home_relative, within
from vaultkit.core.base.results.handoffs import BriefSource
from vaultkit.core.base.text import one_line, shortened, some
from vaultkit.core.context import Context
from vaultkit.core.notes.names import stem_of
from vaultkit.services.checks.standing import StandingNotes
from vaultkit.services.views.brief.briefing import Briefing, dated_source, quoted
from vaultkit.services.views.brief.budget import CUT, Part, Rank, length
from vaultkit.services.views.brief.handoffs import open_repository

if TYPE_CHECKING:
    from vaultkit.services.checks.verification.states import ReviewedPassage

_NAME = "Facts for every project"
_REPLAY_SECONDS = 1.0
_MAX_TITLE = 100
_MAX_LINE = 200
_MOST_FIRST = range(12, 0, -1)  # how many of the facts that are not quoted are named


class _Fact(NamedTuple):
    day: datetime.date
    name: str
    forms: tuple[str, str, str]  # its title, that with its opening, and all of it


def add_everywhere(brief: Briefing, context: Context) -> None:
    """Quote the facts that have not expired, the newest first."""
    folder, stored = context.settings.everywhere, read_everywhere(context)
    if not stored.is_readable:
        brief.warnings.append(f"{_NAME} are not given, since {folder} {stored.problem}.")
    if skipped := [f"{name} ({why})" for name, why in stored.skipped.items()]:
        brief.warnings.append(f"Not given, of the facts in {folder}: {some(skipped)}.")
    texts = {
        name: text for name, text in texts_of(stored).items() if not past_expiry(fact_fields(text))
    }
    if not texts:
        return
    drive, repo = Drive(stored.path), open_repository(context.root, [])
    reviews, facts = _reviews(brief, context), []
    for name, text in texts.items():
        day = dated_source(drive, name, parse_fields(stored.files[name]), repo).date
        facts.append(_fact(brief, name, text, day, reviews.get(f"{folder}/{name}")))
    facts.sort(key=lambda fact: fact.day, reverse=True)
    whole = "\n".join(fact.forms[-1] for fact in facts)
    least = _joined([fact.forms[0] for fact in facts])
    name = brief.masker.line(f"{_NAME}, in {home_relative(stored.path)}", _MAX_LINE)
    fitting = partial(_fitting, facts)
    part = Part(name, f"## {name}", whole, Rank.EVERYWHERE, fitting=fitting, enough=length(least))
    brief.parts.append(part)
    brief.sources[part] = BriefSource(str(stored.path), facts[0].day)


def _reviews(brief: Briefing, context: Context) -> "dict[str, ReviewedPassage]":
    """Return the reviewed facts by path. A claim that is too slow to replay stays false."""
    from vaultkit.services.checks.verification.project_notes import ProjectNotes  # slow to import
    from vaultkit.services.checks.verification.watching import Verification

    standing = StandingNotes(context)
    assert standing.everywhere
    notes, verification = ProjectNotes(standing, standing.everywhere, []), Verification(standing)
    found = [one for one in verification.passages_of(notes) if one.stored] if notes.reviews else []
    with suppress(TimeoutError):
        within(_REPLAY_SECONDS, partial(verification.replay, found))
    brief.warnings += (f"{problem} {fix}" for problem, fix in notes.problems)
    return {one.note: one for one in found}


def _fact(
    brief: Briefing, file: str, text: str, day: datetime.date, review: "ReviewedPassage | None"
) -> _Fact:
    fields, name = fact_fields(text), brief.masker.line(file, _MAX_LINE)
    if review and (claims := review.false_claims):
        # Its title may say the same in other words, so none of it is quoted.
        short = quoted(f"- Not quoted, since a review proved it false ({name}, {with_age(day)})")
        words, right = (
            brief.masker.line(each or "", _MAX_LINE)
            for each in (claims[0].says, claims[0].correction)
        )
        long = f"{short}: “{words}” is false." + f" The correction is “{right}”." * bool(right)
        return _Fact(day, name, (short, long, long))
    state = review.state if review else None
    about = f"{name}, {with_age(day)}"
    if state == "due":
        about += ", due for review"
    elif state != "verified" and fields.get("verified", "unchecked") == "unchecked":
        about += ", unchecked"
    title = one_line(fields.get("description", "")) or stem_of(file)
    title, _, body = brief.masked(f"{title}\n{split_fact(text)[1].strip()}").partition("\n")
    whole = quoted(f"- {title} ({about})" + f": {indent(body, '  ').lstrip()}" * bool(body))
    start = f"- {shortened(title, _MAX_TITLE)} ({about})"
    short = min(whole, quoted(f"{start} {CUT}"), key=len)
    line = min(whole, quoted(f"{start}: {shortened(one_line(body), _MAX_TITLE)} {CUT}"), key=len)
    return _Fact(day, name, (short, line, whole))


def _fitting(facts: list[_Fact], room: int) -> str | None:
    """Return what fits. No fact takes a longer form until all have the one before."""
    shown = [fact.forms[0] for fact in facts]
    left = room - length(_joined(shown))
    if left < 0:
        names = [fact.name for fact in facts]
        for count in reversed(range(min(len(facts), room // len("> - (YYYY-MM-DD)")))):
            # The names take only the room that no further line could have.
            if length(_joined(shown[:count], names[count:], 1)) <= room:
                texts = (_joined(shown[:count], names[count:], n) for n in _MOST_FIRST)
                return next(text for text in texts if length(text) <= room)
        return None
    for level in (1, 2):
        for number, fact in enumerate(facts):
            if (more := length(fact.forms[level]) - length(shown[number])) <= left:
                shown[number], left = fact.forms[level], left - more
        if shown != [fact.forms[level] for fact in facts]:
            break
    return _joined(shown)


def _joined(shown: list[str], others: Sequence[str] = (), named: int = 0) -> str:
    rest = f"Not quoted: {some(others, named)}. " if others else ""
    return "\n".join([*shown, f"{rest}Each is a file in that folder: open it to read the rest."])
