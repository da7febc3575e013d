"""Finds the values that a table puts under a label."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from vaultkit.core.secrets.candidates import Candidate, Tie, is_alone, line_start, value_at
from vaultkit.core.secrets.labels import Label

_MAX_HEADER = 500
_RULE = re.compile(r"[ \t>|:]*-[ \t|:-]*")


def in_columns(text: str, labels: Iterable[Label]) -> Iterator[tuple[Label, Candidate]]:
    """Yield the cells under each label that heads a column of a Markdown, CSV or TSV table."""
    read_to = 0  # a table is read once, even if its rows hold labels too
    in_order = sorted(labels, key=lambda label: label.start)
    for start, group in groupby(in_order, lambda label: line_start(text, label.start)):
        end = text.find("\n", start, start + _MAX_HEADER)
        header = text[start:end] if end >= 0 and start >= read_to else ""
        mark = next((mark for mark in "|\t,;" if mark in header.strip()), None)
        if mark is None:
            continue
        rows = _rows(text, end + 1, mark)
        if mark == "|" and not _RULE.fullmatch(next(rows, (0, ""))[1]):
            continue
        if mark in ",;" and (f"{mark} " in header or header.endswith(mark)):
            continue  # a sentence, or a line of code
        headings = _cells(header, mark)
        named = {
            column: label
            for label in group
            for column, (at, heading) in enumerate(headings)
            if at <= label.start - start < at + len(heading) and len(heading.split()) <= 4
        }
        for read_to, row in rows if named else ():
            for column, (at, cell) in enumerate(_cells(row, mark)):
                if column in named:
                    for found in in_cell(cell, len(cell) - len(cell.lstrip())):
                        yield named[column], found._replace(offset=read_to + at + found.offset)


def in_cell(text: str, start: int) -> Iterator[Candidate]:
    """Yield a cell's first value. If more words follow, the cell may be a description."""
    for found in value_at(text, start, Tie.STATED):
        yield found if is_alone(text, found) else found._replace(tie=Tie.NEXT)


def _rows(text: str, start: int, mark: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and text of each line from `start` on, while lines hold `mark`."""
    while start < len(text):
        end = text.find("\n", start)
        row = text[start : end if end >= 0 else None]
        if mark not in row:
            return
        yield start, row
        start += len(row) + 1


def _cells(row: str, mark: str) -> list[tuple[int, str]]:
    """Return the offset and text of each cell. Marks that are escaped or quoted do not split."""
    if mark == "|":
        first = len(row) - len(row.lstrip(" \t>").removeprefix("|"))
        cell = re.compile(r"((?:\\.?|[^\\|])*)(?:\||$)")
        return [(each.start(), each[1]) for each in cell.finditer(row, first)]
    cell = re.compile(rf'("[^"]*"|[^{mark}]*)(?:{mark}|$)')
    return [(each.start(), each[1]) for each in cell.finditer(row)]
