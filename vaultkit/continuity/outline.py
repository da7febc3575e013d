"""Divides a hand-written note into sections, by its headings and its labels."""

import datetime
import re
from dataclasses import dataclass

from vaultkit.continuity.headings import (
    LEADING_FIELDS,
    ONE_LINE_FIELDS,
    Sense,
    Strength,
    field_of_whole_label,
    sense_of_heading,
    sense_of_label,
    subject_of_heading,
)
from vaultkit.continuity.steps import LIST_ITEM
from vaultkit.dates import written_date

# A bold line ranks below every heading, and a label below that.
BOLD_LEVEL, LABEL_LEVEL = 7, 8
_MAX_LEAD_IN = 8  # words

HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*")
_BOLD_LINE = re.compile(r"(\*\*|__)([^*_]{1,60})\1:?\s*")
_LABELLED = re.compile(
    r"\s{0,8}(?:> )?(?:[-*+] |\d+[.)] )?([^:：|]{1,44}(?:\([^:()]{1,60}\)\**)?)"
    r"[:：](?!//)(?:\*\*|__)?(.*)"
)
_ROW = re.compile(r"\|([^|]{1,44})\|([^|]+)\|\s*")
FENCE = re.compile(r"\s{0,8}(```|~~~)")
_SESSION_NUMBER = re.compile(
    r"(?i)(?<!next )(?:\bsessi[oó]n|\bsesi[oó]n|세션)\W{0,2}(\d{1,3})(?![\d/-])"
)


@dataclass
class Section:
    """A heading or a label on line `start`, with the lines under it up to `end`."""

    start: int
    level: int
    label: str
    sense: Sense | None
    value: str = ""  # what follows the label on its own line
    end: int = 0
    is_title: bool = False
    parent: "Section | None" = None
    day: datetime.date | None = None  # of the log entry that it stands in or after
    session: int | None = None  # the number of the log entry that it stands in

    @property
    def name(self) -> str | None:
        return self.sense.field if self.sense else None

    @property
    def heading(self) -> str:
        """The label without its value, its marks and a remark in brackets."""
        name = self.label.rstrip().removesuffix(self.value) or self.label
        return name.partition("(")[0].strip(" *_:")

    @property
    def strength(self) -> int:
        return self.sense.strength if self.sense else 0

    def lineage(self) -> list["Section"]:
        """Return this section and those that hold it, innermost first."""
        return [self, *self.parent.lineage()] if self.parent else [self]


def sections_of(lines: list[str]) -> tuple[list[Section], list[int]]:
    """Return the sections in order, and the numbers of the lines that are only a rule."""
    sections: list[Section] = []
    rules: list[int] = []
    holders: list[Section] = []
    is_code = False
    for number, line in enumerate(lines):
        is_code ^= bool(FENCE.match(line))
        if is_code:
            continue
        if _UNDERLINE.fullmatch(line):
            rules.append(number)
        elif section := _section_at(lines, number, is_first=not sections):
            while holders and holders[-1].level >= section.level:
                holders.pop().end = number
            section.end = len(lines)
            section.is_title = section.level == 1 and not sections
            section.parent = holders[-1] if holders else None
            holders.append(section)
            sections.append(section)
    for section in sections:
        section.end = _end_of_value(section, lines)
    _set_entries(sections)
    _follow_title(sections)
    return sections, rules


def _set_entries(sections: list[Section]) -> None:
    above = None
    for section in sections:
        heading = section.label[:200] if section.level < LABEL_LEVEL else ""
        own, parent = written_date(heading), section.parent
        section.day = above = own or (parent.day if parent else None) or above
        number = None if section.sense else _SESSION_NUMBER.search(heading)
        inherited = parent.session if parent else None
        section.session = int(number[1]) if number else inherited


def _follow_title(sections: list[Section]) -> None:
    """Under a title such as "Plan for the next session", any section may hold the steps."""
    title = sections[0] if sections and sections[0].is_title else None
    sense = sense_of_heading(title.label) if title else None
    if sense and sense.field == "next" and sense.strength >= Strength.IMPLIED:
        for section in sections:
            if section.parent is title and section.level < BOLD_LEVEL and not section.sense:
                section.sense, section.value = Sense("next", Strength.GUESS), section.label


def _section_at(lines: list[str], number: int, is_first: bool) -> Section | None:
    line = lines[number]
    if heading := HEADING.fullmatch(line):
        level, label = len(heading[1]), heading[2]
        if level == 1 and is_first and not field_of_whole_label(label):
            return Section(number, level, label, None)  # the title, whatever its words
    elif line.startswith("`") or _heads_a_table(lines, number):
        return None
    elif bold := _BOLD_LINE.fullmatch(line):
        level, label = BOLD_LEVEL, bold[2]
    elif _is_underlined(lines, number) and (sense_of_label(line) or _is_capitals(line)):
        level, label = 2, line
    elif _is_capitals(line) and field_of_whole_label(line) in LEADING_FIELDS:
        level, label = BOLD_LEVEL, line
    else:
        return _labelled(line, number, LABEL_LEVEL) or _lead_in(lines, number)
    named, sense = _labelled(label, number, level), sense_of_heading(label)
    # "Status: next steps" is more than a status, and "Next session: first action" is plainer whole.
    is_step = sense == Sense("next", Strength.EXPLICIT)
    if named and (not is_step or named.name in ONE_LINE_FIELDS or named.name == "blockers"):
        return named
    subject = subject_of_heading(label) if sense and sense.field == "next" else ""
    return Section(number, level, label, sense, subject)


def _heads_a_table(lines: list[str], number: int) -> bool:
    below = "".join(lines[number + 1 : number + 2])
    return below.startswith("|") and "-" in below and not below.strip("|-: ")


def _is_capitals(line: str) -> bool:
    return line.isupper() and ":" not in line and not line.startswith(("-", "*", "|", " "))


def _lead_in(lines: list[str], number: int) -> Section | None:
    """Read a line such as "Still to do before the release:" as the heading of the list under it."""
    line = lines[number].strip()
    if line.count(" ") >= _MAX_LEAD_IN or not line.rstrip("*").endswith((":", "：")):
        return None
    below = next(filter(str.strip, lines[number + 1 : number + 3]), "")
    sense = sense_of_heading(line) if LIST_ITEM.match(below) or FENCE.match(below) else None
    if sense and sense.field == "next" and sense.strength >= Strength.IMPLIED:
        return Section(
            number, LABEL_LEVEL, line, Sense("next", min(sense.strength, Strength.PLAIN))
        )
    return None


def _is_underlined(lines: list[str], number: int) -> bool:
    is_followed = number + 1 < len(lines) and bool(_UNDERLINE.fullmatch(lines[number + 1]))
    return is_followed and not _LABELLED.fullmatch(lines[number].rstrip(": "))


def _labelled(line: str, number: int, level: int) -> Section | None:
    match = _ROW.fullmatch(line) or _LABELLED.fullmatch(line)
    if match and (sense := sense_of_label(match[1])):
        return Section(number, level, line, sense, match[2].strip())
    return None


def _end_of_value(section: Section, lines: list[str]) -> int:
    """A one-line field ends after its line, and a label's value at the first blank line."""
    is_one_line = section.name in ONE_LINE_FIELDS
    if not is_one_line and section.level != LABEL_LEVEL:
        return section.end
    has_text = bool(section.value)
    for number in range(section.start + 1, section.end):
        line = lines[number].strip()
        if has_text and (is_one_line or not line):
            return number
        has_text = has_text or is_text(line)
    return section.end


def is_text(line: str) -> bool:
    return bool(line.strip()) and not FENCE.match(line) and not _UNDERLINE.fullmatch(line)


def text_of(section: Section, lines: list[str]) -> str:
    return "\n".join([section.value, *lines[section.start + 1 : section.end]]).strip()
