"""Finds the fields of a note that a person or another tool wrote.

A field stands under a heading, after `Label:`, or in a table of two columns. Every line ends up in
a field or in the rest, so that no words are lost.
"""

import datetime
import re
from dataclasses import dataclass, field

from vaultkit.continuity.headings import (
    LEADING_FIELDS,
    ONE_LINE_FIELDS,
    Strength,
    is_about_the_past,
    is_conditional,
    is_reference,
)
from vaultkit.continuity.outline import (
    BOLD_LEVEL,
    FENCE,
    HEADING,
    LABEL_LEVEL,
    Section,
    is_text,
    sections_of,
    text_of,
)
from vaultkit.continuity.steps import (
    OPEN_BOX,
    TICKED_BOX,
    likeliest_step,
    points_for_steps,
    stated_step,
)
from vaultkit.dates import written_date

_DATE_FIELDS = ("date", "updated")
# The points that a section loses for standing in an older entry of a log.
_OUTDATED = 6
_CONDITIONAL = 2  # and those for being meant for some occasion only
_MAX_JUDGED = 60  # lines of a section


@dataclass(frozen=True)
class Reading:
    """`rest` is the body without its title and fields. `guesses` holds the likeliest text for a
    leading field that was not found."""

    title: str
    fields: dict[str, str]
    rest: str
    guesses: dict[str, str] = field(default_factory=dict)


def read_handwritten(body: str, *, has_step: bool = False) -> Reading:
    """Split the body of a note into its title, its fields and the rest.

    If the note `has_step` in its properties, only a heading that names the step can give another.
    """
    lines = body.split("\n")
    sections, rules = sections_of(lines)
    for number in rules:
        lines[number] = ""
    title = next((s for s in sections if s.level == 1 and not s.sense), None)
    rivals = [s for s in sections if not has_step or s.strength >= Strength.IMPLIED]
    chosen = _chosen(rivals, lines)

    # Sections come outermost first, so each line ends up with the innermost one that holds it.
    owners: dict[int, Section] = {}
    for section in chosen:
        if _may_take_lines(section, owners.get(section.start)):
            owners.update(dict.fromkeys(range(section.start, section.end), section))
    fields: dict[str, str] = {}
    for section in chosen:
        if owners[section.start] is section:
            own = [lines[n] for n in range(section.start + 1, section.end) if owners[n] is section]
            _add(fields, section, own)
    for section in chosen:
        if section.name not in fields:
            _add(fields, section, lines[section.start + 1 : section.end])

    taken = {*owners, title.start} if title else set(owners)
    rest = "\n".join(line for number, line in enumerate(lines) if number not in taken)
    rest = re.sub(r"\n{3,}", "\n\n", rest).strip()
    lacks_step = not has_step and "next" not in fields
    if lacks_step and (step := stated_step(_present_prose(sections, lines))):
        fields["next"] = step
    guesses = _guesses(sections, lines, fields, rest)
    return Reading(title.label.strip() if title else "", fields, rest, guesses)


def _holds_its_field(section: Section, lines: list[str]) -> bool:
    if not section.sense:
        return False
    text = text_of(section, lines)
    if section.name in _DATE_FIELDS:
        return bool(written_date(text[:80]))  # "Updated: the README" is no date
    if section.name == "verified" and OPEN_BOX.search(text) and not TICKED_BOX.search(text):
        return False  # it lists what is still to be checked
    return bool(text) and not (section.name in LEADING_FIELDS and _is_aside(section.parent))


def _is_aside(section: Section | None) -> bool:
    """Say whether a section is, or stands within, history or reference."""
    holders = section.lineage() if section else []
    labels = [holder.label for holder in holders if 1 < holder.level < LABEL_LEVEL]
    return any(is_about_the_past(label) or is_reference(label) for label in labels)


def _chosen(sections: list[Section], lines: list[str]) -> list[Section]:
    """Return the sections that give the fields, in the note's order."""
    by_field: dict[str | None, list[Section]] = {}
    for section in sections:
        if _holds_its_field(section, lines):
            by_field.setdefault(section.name, []).append(section)
    chosen = []
    for name, rivals in by_field.items():
        if name in ONE_LINE_FIELDS:
            chosen.append(rivals[0])
        elif name in LEADING_FIELDS:
            chosen += _best(rivals, lines)
        else:
            chosen += rivals
    return sorted(chosen, key=lambda section: section.start)


def _best(sections: list[Section], lines: list[str]) -> list[Section]:
    """Return the section that most plainly gives a field, and the later ones that are like it."""
    points = {section.start: _points(section, lines) for section in sections}
    rivals = [section for section in sections if points[section.start] >= Strength.IMPLIED]
    if not rivals:
        return []
    outdated = _outdated(rivals)

    def rank(section: Section) -> tuple[int, int, datetime.date]:
        # A section's text can admit it or tell against it, but never outweighs a plainer heading.
        plainness = min(section.strength, points[section.start]) - _depth(section)
        if section.start in outdated:
            plainness -= _OUTDATED
        if is_conditional(section.heading):
            plainness -= _CONDITIONAL
        if section.is_title and any(map(HEADING.match, lines[section.start + 1 : section.end])):
            plainness = 0  # "Next session" above a whole note says little about its opening
        return plainness, -section.level, section.day or datetime.date.min

    best = max(rivals, key=rank)
    days = [section.day for section in rivals if section.day]
    if days and days[0] < days[-1]:  # a log that grows at its end, and repeats its headings
        best = {(s.heading, s.day): s for s in rivals}[best.heading, best.day]
    # "Next session" is wanted whole, even if one of its parts has a plainer heading.
    for holder in best.lineage():
        if holder.level > 1 and holder.start in points and holder.strength >= Strength.PLAIN:
            best = holder
    return [
        section
        for section in sections
        if section.start >= best.start
        and (section.sense, section.level) == (best.sense, best.level)
        and (section.day, section.session) == (best.day, best.session)
        and (section is best or points[section.start] >= Strength.IMPLIED)
    ]


def _points(section: Section, lines: list[str]) -> int:
    """Return what speaks for a section: the words of its heading, and the form of its text."""
    if section.name != "next":
        return section.strength
    under = lines[section.start + 1 : min(section.end, section.start + _MAX_JUDGED)]
    return section.strength + points_for_steps(section.value, under)


def _depth(section: Section) -> int:
    """A "Next step" within a section on some other subject is likely that subject's alone."""
    holders = [holder for holder in section.lineage()[1:] if holder.level > 1]
    depth = sum(1 if holder.sense or holder.day or holder.session else 2 for holder in holders)
    return depth + (section.level == LABEL_LEVEL)


def _outdated(rivals: list[Section]) -> set[int]:
    """Return the first lines of the sections that stand in any but the last entry of a log."""
    # The date in "Left for the launch (2026-03-02)" is not that of an entry.
    entries = [s for s in rivals if s.strength >= Strength.PLAIN or not written_date(s.label[:200])]
    last_day = max((s.day for s in entries if s.day), default=datetime.date.min)
    current = [s for s in rivals if not s.day or s.day >= last_day]
    last_session = max((s.session or 0 for s in current), default=0)
    return {s.start for s in rivals} - {
        s.start for s in current if s.session in (None, last_session)
    }


def _present_prose(sections: list[Section], lines: list[str]) -> list[str]:
    """Return the lines, with headings, code, history and reference left blank."""
    prose = []
    is_code = is_aside = False
    headings = {s.start: s for s in sections if s.level < BOLD_LEVEL}
    for number, line in enumerate(lines):
        is_code ^= bool(FENCE.match(line))
        if number in headings:
            is_aside = _is_aside(headings[number])
        prose.append("" if is_code or is_aside or number in headings else line)
    return prose


def _may_take_lines(section: Section, holder: Section | None) -> bool:
    """A step such as "Status: tell the team" stays a part of the next steps."""
    if holder is None or holder.name not in LEADING_FIELDS:
        return True
    is_heading = section.level < LABEL_LEVEL
    return is_heading and section.name in LEADING_FIELDS and section.name != holder.name


def _add(fields: dict[str, str], section: Section, lines: list[str]) -> None:
    name = section.name or ""
    if name in ONE_LINE_FIELDS:
        lines = list(filter(is_text, lines))
    text = "\n".join([section.value, *lines]).strip()
    if text and name in fields:
        # Without its heading, a second section would seem to go on from the first.
        heading = "" if section.value else f"{section.label.strip(' *_:')}:\n"
        fields[name] += f"\n\n{heading}{text}"
    elif text:
        fields[name] = text


def _guesses(
    sections: list[Section], lines: list[str], fields: dict[str, str], rest: str
) -> dict[str, str]:
    guesses = {}
    for section in sorted(sections, key=lambda section: (section.strength, -section.start)):
        is_guess = section.strength < Strength.IMPLIED
        if section.name and is_guess and text_of(section, lines):
            under = "\n".join(lines[section.start + 1 : section.end]).strip()
            guesses[section.name] = f"{section.label.strip()}\n{under}".strip()
    if "next" not in fields and "next" not in guesses and rest:
        guesses["next"] = likeliest_step(rest)
    return {name: text for name, text in guesses.items() if name not in fields}
