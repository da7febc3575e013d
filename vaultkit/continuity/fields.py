"""Reads the fields of a handoff, decision or project note, whoever wrote it."""

import datetime
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vaultkit.continuity.dates import written_date
from vaultkit.notes.properties import dump_properties, properties_of, split_frontmatter
from vaultkit.text import decode, one_line, readable

FORMAT = 1
_OWN_TYPES = ("handoff", "decision")
# Free text comes last, so that its own headings cannot be taken for fields.
_LAST_SECTION = "notes"
_LABELS = {
    "next": r"(immediate |recommended |suggested |exact |what'?s |what is |up )?next"
    r"( (\w+ )?(steps?|actions?)( for .+)?| (up|time))?|(for )?(the )?next (agent|session)"
    r"|to ?dos?|what to do next|remaining( work)?"
    r"|what remains|what'?s left|(pick up|resume|start) (from )?here|follow ?ups?",
    "blockers": r"(known |open |current |remaining )?blockers?( \w+)?|blocked( (by|on))?|blocking"
    r"|waiting (on|for)|stuck on|what blocks|what'?s blocking|open (issues|problems)",
    "verified": r"(what was |how it was |how )?(verified|checked|tested)|verification( \w+)?"
    r"|validation|test results|tests run|evidence",
    "status": r"(current )?(status|state)|where (things stand|we are|i left off)",
    "ran": r"ran|commands?( (run|ran|used))?|what i ran",
    "changed": r"(files |what )?changed( files)?|changes|files touched",
    "repo": r"(target |local |git )?repo(sitory)?( (path|folder|root|or folder))?"
    r"|working (directory|folder)|cwd",
    "remote": r"(git )?remote( url)?|origin|repo(sitory)? url|github",
    "branch": r"(git |current |working )?branch( (and )?(remote|commit))*",
    "commit": r"(last |latest |head )?commit|head|sha",
    "project": r"project",
    "date": r"date|created",
    "updated": r"(last )?(updated|modified)",
    "why": r"why|reason",
    "consequence": r"consequences?",
}
_LABEL = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _LABELS.items()))
# A section under such a heading runs on into text that is not the value.
_ONE_LINE = {"repo", "remote", "branch", "commit", "project", "date", "updated"}
_DATES = {"date", "updated"}
_JOINER = re.compile(r"[/&+]|\b(?:and|or)\b", re.IGNORECASE)
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_PASTED_HEADING = re.compile("(?m)^(#{1,6})\xa0")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*")
_BOLD_LINE = re.compile(r"(\*\*|__)([^*_]{1,60})\1:?\s*")
_LABELLED = re.compile(r"\s{0,8}(?:[-*+>] |\d+[.)] )?([^:：|]{1,44})[:：](?!//)(?:\*\*|__)?(.*)")
_ROW = re.compile(r"\|([^|]{1,44})\|([^|]+)\|\s*")
_FENCE = re.compile(r"\s{0,8}(```|~~~)")


@dataclass(frozen=True)
class Note:
    text: str
    properties: dict[str, Any]
    title: str
    fields: dict[str, str]
    rest: str  # the body without its title and fields
    kind: str  # the `type` of a note that vaultkit wrote

    def get(self, name: str) -> str:
        return self.fields.get(name, "")

    def date(self, *names: str) -> datetime.date | None:
        return next(filter(None, (written_date(self.get(name)[:80]) for name in names)), None)

    @property
    def body(self) -> str:
        return split_frontmatter(self.text)[1].strip()

    @property
    def is_from_the_future(self) -> bool:
        own = self.properties.get("type") in _OWN_TYPES
        found = flat(self.properties.get("format", ""))[:9]
        return own and found.isdecimal() and int(found) > FORMAT


def plain_text(data: bytes) -> str:
    return _PASTED_HEADING.sub(r"\1 ", _with_plain_lines(decode(data)))


def parse_note(data: bytes) -> Note:
    text = plain_text(data).lstrip()
    properties = {key.lower(): value for key, value in properties_of(text).items()}
    block, body = split_frontmatter(text)
    is_own = properties.get("type") in _OWN_TYPES and properties.get("format") == str(FORMAT)
    if block and not properties:  # invalid YAML still has `key: value` lines
        body = f"{block}\n{body}"
    title, fields, rest = _own_sections(body) if is_own else _Reader(body).result()
    for key, value in properties.items():
        name = _field_name(key)
        if name and (given := "none" if (name, value) == ("blockers", []) else flat(value)):
            # `status: active` in the properties is a tag; a section says more.
            fields[name] = given if name in _ONE_LINE else fields.get(name) or given
    return Note(text, properties, title, fields, rest, properties["type"] if is_own else "")


def render_note(
    kind: str, properties: Mapping[str, object], title: str, sections: Mapping[str, str]
) -> str:
    """What `parse_note` reads back exactly. Empty properties and sections are left out."""
    known = {key: value for key, value in properties.items() if value}
    head = dump_properties({"type": kind, "format": FORMAT, **known})
    parts = [f"---\n{head}---\n# {one_line(title)}"]
    for heading, text in sections.items():
        if text := tidy(text):
            is_last = heading.lower() == _LAST_SECTION
            parts.append(f"## {heading}\n\n{text if is_last else without_headings(text)}")
    return "\n\n".join(parts) + "\n"


def tidy(text: str) -> str:
    return _with_plain_lines(text).strip()


def without_headings(text: str) -> str:
    """Escape the lines that would start a new section or entry."""
    return re.sub(r"(?m)^(?=\\*##[ \xa0])", r"\\", text)


def flat(value: object) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key}: {flat(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "\n".join(map(flat, value))
    return str(value).strip()


def _with_plain_lines(text: str) -> str:
    return readable(text).replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def _field_name(label: str) -> str | None:
    """Of "Status and next steps", the part that a brief can least do without."""
    if name := _whole_name(label):
        return name
    parts = set(map(_whole_name, _JOINER.split(label[:80]))) - _ONE_LINE
    return next((name for name in _LABELS if name in parts), None)


def _whole_name(label: str) -> str | None:
    words = re.sub(r"\(.*\)|[\d_]|[^\w']", " ", label[:80].lower().replace("’", "'"))
    match = _LABEL.fullmatch(one_line(words))
    return match.lastgroup if match else None


def _own_sections(body: str) -> tuple[str, dict[str, str], str]:
    body, *notes = re.split(rf"(?im)^## {_LAST_SECTION}[ \t]*$", f"\n{body}", maxsplit=1)
    opening, *sections = body.split("\n## ")
    title, _, preface = opening.strip().partition("\n")
    fields: dict[str, str] = {}
    rest = [preface]
    for section in sections:
        heading, _, text = section.partition("\n")
        name = _field_name(heading) or heading.strip().lower()
        if name in (*_LABELS, "decisions") and name not in fields:
            fields[name] = re.sub(r"(?m)^\\(?=\\*##[ \xa0])", "", text.strip())
        else:
            rest.append(f"## {section}")
    return (
        title.removeprefix("# ").strip(),
        fields,
        "\n".join([*rest, *(text.strip() for text in notes)]).strip(),
    )


class _Reader:
    """Finds fields under headings, after `Label:` and in two-column tables."""

    _INLINE = 8  # deeper than any heading, so that any heading ends the field

    def __init__(self, body: str) -> None:
        self.title = ""
        self.fields: dict[str, list[str]] = {}
        self.rest: list[str] = []
        self.name: str | None = None
        self.level = 0
        self.label = ""  # the line that opened the field
        self.lines = self.rest
        lines, is_code = body.split("\n"), False
        for number, line in enumerate(lines):
            is_code ^= bool(_FENCE.match(line))
            following = lines[number + 1] if number + 1 < len(lines) else ""
            if is_code or not self._starts_something(line, following):
                self._continue(line)

    def result(self) -> tuple[str, dict[str, str], str]:
        fields = {name: "\n".join(lines).strip() for name, lines in self.fields.items()}
        rest = re.sub(r"\n{3,}", "\n\n", "\n".join(self.rest)).strip()
        return self.title, {name: text for name, text in fields.items() if text}, rest

    def _starts_something(self, line: str, following: str) -> bool:
        if heading := _HEADING.fullmatch(line):
            return self._heading(len(heading[1]), heading[2], line)
        if _UNDERLINE.fullmatch(line):
            return True
        if _UNDERLINE.fullmatch(following) and _field_name(line):
            return self._heading(2, line, line)
        if bold := _BOLD_LINE.fullmatch(line):
            return self._heading(7, bold[2], line)
        return self._labelled(line, self._INLINE)

    def _heading(self, level: int, label: str, line: str) -> bool:
        is_title = level == 1 and not self.title
        if name := _whole_name(label) if is_title else _field_name(label):
            self._open(name, level, line)
        elif self.name and level > self.level:
            return False
        elif is_title:
            self.title = label.strip()
            self._open(None, 0)
        elif not self._labelled(label, level):
            self._open(None, 0)
            self.rest.append(line)
        return True

    def _labelled(self, line: str, level: int) -> bool:
        match = _ROW.fullmatch(line) or _LABELLED.fullmatch(line)
        name = match and _field_name(match[1])
        if not match or not name:
            return False
        value = match[2].strip()
        if name in _DATES and value and not written_date(value[:80]):
            return False  # as in "Updated: the README"
        is_in_section = self.name and self.name not in _ONE_LINE and self.level < self._INLINE
        if is_in_section and level == self._INLINE and self.name in ("next", "blockers"):
            # The line stays where it is: no part of these two may go missing.
            self.fields.setdefault(name, [value])
            return False
        self._open(name, level, line)
        if value:
            self._continue(value)
        return True

    def _open(self, name: str | None, level: int, label: str = "") -> None:
        self.label = label
        if name in _ONE_LINE and self.fields.get(name):
            self.name, self.level, self.lines = None, 0, self.rest
        else:
            self.name, self.level = name, level
            self.lines = self.fields.setdefault(name, []) if name else self.rest

    def _continue(self, line: str) -> None:
        is_blank = not line.strip()
        if self.name in _DATES and not is_blank and not written_date(line[:80]):
            self.rest += (self.label, line)
            self._open(None, 0)
        elif self.name in _ONE_LINE:
            if not is_blank and not _FENCE.match(line):
                self.lines.append(line.strip())
                self._open(None, 0)
        elif is_blank and self.level == self._INLINE:
            if self.lines:
                self._open(None, 0)
                self.rest.append("")
        else:
            self.lines.append(line)
