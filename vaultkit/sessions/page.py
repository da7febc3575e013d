"""A hand-written note as numbered lines, with its headings, list items and tables."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from vaultkit.notes.blocks import prose_of
from vaultkit.notes.links import note_parts

QUOTE = r"[ \t]*(?:>[ \t]?)*"
ITEM = re.compile(rf"({QUOTE}[ \t]*)([-*+]|\d{{1,9}}[.)])([ \t]+)(\[.\][ \t]+)?")
HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+")
TABLE_RULE = re.compile(rf"{QUOTE}\|?[ \t]*:?-+:?[ \t]*(\|[ \t:|-]*)$")
# Ordinary text ranks below the six levels of heading.
_TEXT_LEVEL = 7


@dataclass
class Page:
    """The lines of a note, without their ends. They are numbered from 0."""

    lines: list[str]
    headings: dict[int, int]  # the level of each heading, by its line
    body_start: int  # the line after the frontmatter

    @classmethod
    def of(cls, text: str, lines: list[str]) -> "Page":
        _, body, body_start = note_parts(text)
        headings = {}
        for number, line in enumerate(prose_of(body).split("\n")[1:], body_start):
            if heading := HEADING.match(line):
                headings[number] = len(heading[1])
        return cls(lines, headings, body_start)

    def is_blank(self, number: int) -> bool:
        return not self.lines[number].strip(" \t>")

    def level(self, number: int) -> int:
        """Return a heading's level. Any other line ranks below every heading."""
        return self.headings.get(number, _TEXT_LEVEL)

    def headings_over(self, number: int) -> Iterator[int]:
        """Yield the headings whose sections hold a line, the nearest first."""
        while (number := self._parents[number]) >= 0:
            yield number

    @cached_property
    def _parents(self) -> list[int]:
        """Each line's nearest enclosing heading, or -1 where it has none."""
        parents: list[int] = []
        open_headings: list[int] = []
        for number in range(len(self.lines)):
            while open_headings and self.level(open_headings[-1]) >= self.level(number):
                open_headings.pop()
            parents.append(open_headings[-1] if open_headings else -1)
            if number in self.headings:
                open_headings.append(number)
        return parents

    def section_end(self, heading: int) -> int:
        """Return the line after the last text under a heading, its sub-headings included."""
        later = range(heading + 1, len(self.lines))
        end = next((n for n in later if self.level(n) <= self.level(heading)), len(self.lines))
        while end - 1 > heading and self.lines[end - 1].strip() in ("", "---", "***"):
            end -= 1
        return end

    def item_end(self, number: int) -> int:
        """Return the line after a list item and everything that is nested in it."""
        end, depth = number + 1, indent_of(self.lines[number])
        for later in range(number + 1, len(self.lines)):
            if self.is_blank(later):
                continue
            line = self.lines[later]
            # Text straight after an item continues it, even without an indent.
            is_plain_text = not ITEM.match(line) and not re.match(r"\s*[-#*_|<`~>%]", line)
            if indent_of(line) <= depth and not (later == end and is_plain_text):
                break
            end = later + 1
        return end

    def is_in_table(self, number: int) -> bool:
        if self.lines[number].lstrip(" >").startswith("|"):
            return True
        rule = self._rule_over(number)
        return rule is not None and bisect(self._blanks, rule) == bisect(self._blanks, number)

    def table_head(self, row: int) -> list[str]:
        """Return the column names and the rule above a row, or nothing if they are missing."""
        rule = self._rule_over(row)
        return self.lines[rule - 1 : rule + 1] if rule else []

    def _rule_over(self, number: int) -> int | None:
        """Return the nearest line above that is the rule under a table's column names."""
        count = bisect(self._rules, number - 1)
        return self._rules[count - 1] if count else None

    @cached_property
    def _rules(self) -> list[int]:
        return [number for number, line in enumerate(self.lines) if TABLE_RULE.match(line)]

    @cached_property
    def _blanks(self) -> list[int]:
        return [number for number in range(len(self.lines)) if self.is_blank(number)]


def indent_of(line: str) -> int:
    lead = line[: len(line) - len(line.lstrip(" \t>"))]
    return len(lead.expandtabs(4))
