"""The places in a note's Markdown where a path plainly means a file, and may be rewritten.

This is a list of what is allowed. Any other place, such as HTML, quoted text, sample code, a drawn
tree or a property, has no `Syntax`, and a path there is left for a reader.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from vaultkit.notes.blocks import Element, elements
from vaultkit.notes.properties import split_frontmatter
from vaultkit.staleness.prose import STRUCK
from vaultkit.text import split_lines

GENERATED = "The note says that it is generated, so correct what it is made from."
_SHELLS = ("sh", "bash", "zsh", "shell", "console")
_PROPERTY = re.compile(r"^(?:description|paths):.*(?:\n(?:[ \t]|- ).*)*", re.MULTILINE)
_PROPERTY_START = re.compile(r"\A\w+:[ \t]*[\"']?")
# Space, or punctuation that does not join a path to something else, as `=`, `:` and quotes do.
_OPENS_A_WORD = re.compile(r"(?:\A|[\s|\u3000-\uffef])[(*]*\Z")
_CLOSES_A_WORD = re.compile(r"(?::\d[\d:-]*)?[)*.,;:!?\"']*(?:\Z|[\s|\u3000-\uffef])")
# A word before it such as `--`, `v1.0` or `HEAD~2` shows a command that is not marked as code.
_AFTER_PROSE = re.compile(r"(?:\A|(?<![^\s(*])[^\W\d_][^\W\d]*|[^\w-]|(?<!\S)-)[\s(*]*\Z")
# A line, a name in the file, or a pattern for the files in a folder.
_WITHIN = re.compile(r"(?:[:#][\w:.,#()–-]+|(?<=/)\*[\w*./-]*)?")
_COMMAND_WORDS = re.compile(r"[ \t]*(?:\$ )?(?:[\w./~-]+ +(?:[^\s\"'`#\\]+ +)*)?")
# One program, at most one operand, and options. With more, the operand may be anything's.
_SIMPLE_COMMAND = re.compile(r"\s*(?:\$ )?(?:[\w./-]+(?: +[\w./:-]+)?(?: +-\S+)*)?\s*(?:#.*)?")
_SHELL_ENDS_A_WORD = re.compile(r"\Z|[\s:]")
_GENERATED = re.compile(
    r"(?im)(?:<!--(?:(?!-->)[\s\S]){0,300}?|^[\W_]*|\bthis (?:\w+ ){1,5})"
    r"(?:\b(?:auto\w*[- ]?)?generated\b(?<!^# generated)|\bdo not edit(?! [`\[]))"
)


class Syntax(Enum):
    """How a path stands in the Markdown."""

    WORD = auto()  # a word of a sentence
    CODE = auto()  # all of a code span
    LINK = auto()  # the address of a link or an image
    LABEL = auto()  # all of the text of a link
    IMPORT = auto()  # `@path`
    GLOB = auto()  # one of a rule's `paths`
    OPERAND = auto()  # the program of a simple command, or its one operand
    ARGUMENT = auto()  # any other unquoted word of a shell command


class Spot(NamedTuple):
    syntax: Syntax
    start: int  # in the whole note
    is_yaml: bool = False
    address: str = ""  # of a LABEL's link


def whole_path(path: str) -> str:
    """Return a pattern for a path. A longer one that starts or ends with it is another path."""
    return rf"(?<![\w./\\~-]){re.escape(path)}(?![\w/\\-]|\.\w)"


def is_generated(text: str) -> bool:
    """Say whether a note declares that a program writes it, which would undo any correction."""
    return bool(_GENERATED.search(text))


class Layout:
    """One note's Markdown. It is parsed when the first path is looked up."""

    def __init__(self, text: str) -> None:
        self._lines = [line.rstrip("\r\n") for line in split_lines(text)]
        self._text = "\n".join(self._lines) + "\n"
        self._body_start = len(self._text) - len(split_frontmatter(self._text)[1])

    def spots(self, line: int, path: str) -> list[Spot]:
        """Return each place at which a line has a path, or none unless all of them are plain."""
        offset = sum(len(text) + 1 for text in self._lines[: line - 1])
        matches = re.finditer(
            rf"{STRUCK.pattern}|(?P<path>{whole_path(path)})", self._lines[line - 1]
        )
        found = [self._spot(offset + m.start(), offset + m.end()) for m in matches if m["path"]]
        return [spot for spot in found if spot] if all(found) else []

    def passage(self, spot: Spot) -> str:
        """Return the paragraph, list item or table row that holds a spot, and the next line."""
        start, end = self._passage_of(spot.start)
        return self._text[start:end] + self._text[end:].partition("\n")[0]

    def lead_in(self, spot: Spot) -> str:
        """Return the text that may say where a path starts, up to the end of its own passage.

        That is the note's description, the headings above, the paragraph before, and the list or
        table so far.
        """
        parts = [match[0] for match in self._properties]
        headings: dict[str, str] = {}
        previous = ""
        for block in self._blocks:
            if block.start <= spot.start < block.end:
                own = self._text[block.start : self._passage_of(spot.start)[1]]
                return "\n".join([*parts, *headings.values(), previous, own])
            text = self._text[block.start : block.end]
            previous = text if block.kind in ("Paragraph", "CodeBlock", "BlockQuote") else ""
            if block.kind == "Heading":
                level = block.details["level"]
                headings = {above: title for above, title in headings.items() if above < level}
                headings[level] = text
        return "\n".join(parts)

    @cached_property
    def _properties(self) -> list[re.Match[str]]:
        return list(_PROPERTY.finditer(self._text, 0, self._body_start))

    @cached_property
    def _elements(self) -> list[Element]:
        return list(elements("\n" * self._body_start + self._text[self._body_start :]))

    @cached_property
    def _blocks(self) -> list[Element]:
        """The elements that no other holds."""
        blocks: list[Element] = []
        for element in self._elements:
            if not blocks or element.start >= blocks[-1].end:
                blocks.append(element)
        return blocks

    def _around(self, position: int) -> Iterator[Element]:
        """Yield the elements that hold a position, the outermost first."""
        return (each for each in self._elements if each.start <= position < each.end)

    def _passage_of(self, position: int) -> tuple[int, int]:
        around = (x for x in self._around(position) if x.kind not in ("List", "Table"))
        return next(((x.start, x.end) for x in around), (0, self._body_start))

    def _spot(self, start: int, end: int) -> Spot | None:
        if start < self._body_start:
            return self._in_properties(start, end)
        around = {element.kind: element for element in self._around(start)}
        line_start = self._text.rfind("\n", 0, start) + 1
        before, after = self._text[line_start:start], self._text[end : self._text.find("\n", end)]
        if block := around.get("CodeBlock"):
            earlier = self._text[block.start : line_start].split("\n")[1:]
            is_shell = isinstance(block.details, dict) and block.details["Fenced"] in _SHELLS
            syntax = _in_command(before, self._text[start:end], after, earlier)
            return Spot(syntax, start) if is_shell and syntax else None
        if link := around.get("Link") or around.get("Image"):
            return self._in_link(link, start, end)
        if span := around.get("Code"):
            before, after = self._text[span.start : start], self._text[end : span.end]
            syntax = _in_code_span(before.lstrip("`"), self._text[start:end], after.rstrip("`"))
        elif "Text" in around and "HtmlBlock" not in around:
            syntax = _in_sentence(before, self._text[start:end], after)
        else:
            syntax = None
        return Spot(syntax, start) if syntax else None

    def _in_link(self, link: Element, start: int, end: int) -> Spot | None:
        before, after = self._text[link.start : start], self._text[end : link.end]
        if before.endswith(("](", "](<")) and after.startswith((")", ">", "#", ' "')):
            return Spot(Syntax.LINK, start)
        if not before.strip("![`") and after.lstrip("`").startswith("]("):
            return Spot(Syntax.LABEL, start, address=link.details["dest_url"])
        return None

    def _in_properties(self, start: int, end: int) -> Spot | None:
        match = next((each for each in self._properties if each.start() < start < each.end()), None)
        if match is None:
            return None
        before = _PROPERTY_START.sub("", self._text[match.start() : start])
        path, after = self._text[start:end], self._text[end : match.end()]
        syntax: Syntax | None
        if match[0].startswith("paths"):
            syntax = Syntax.GLOB if re.search(r"(?:\A|[\s\"'\[,])\Z", before) else None
        elif before.count("`") % 2:
            syntax = _in_code_span(before.rpartition("`")[2], path, after.partition("`")[0])
        else:
            syntax = _in_sentence(before, path, after)
        return Spot(syntax, start, is_yaml=True) if syntax else None


def _in_sentence(before: str, path: str, after: str) -> Syntax | None:
    near = before[-80:]
    if not (_OPENS_A_WORD.search(near) and _AFTER_PROSE.search(near)):
        return None
    if before.count('"') % 2 or before.count("“") > before.count("”"):
        return None
    if path.startswith("@"):
        return Syntax.IMPORT if not after or after[0] in " \t#.,;:)" else None
    return Syntax.WORD if _CLOSES_A_WORD.match(after) else None


def _in_code_span(before: str, path: str, after: str) -> Syntax | None:
    if not before and _WITHIN.fullmatch(path + after, len(path)):
        return Syntax.CODE
    return _in_command(before, path, after, [])


def _in_command(before: str, path: str, after: str, earlier: list[str]) -> Syntax | None:
    """Place a word of a shell command. `earlier` has the lines above it in its block."""
    if not (_COMMAND_WORDS.fullmatch(before) and _SHELL_ENDS_A_WORD.match(after)):
        return None
    if any("<<" in line for line in earlier):  # it may be the text of a here-document
        return None
    if all(map(_SIMPLE_COMMAND.fullmatch, [*earlier, before + path + after])):
        return Syntax.OPERAND
    return Syntax.ARGUMENT
