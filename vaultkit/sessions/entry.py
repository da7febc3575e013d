"""Writes an index line for a session in the style of a neighbouring line."""

import datetime
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from vaultkit.notes.links import Link
from vaultkit.notes.names import stem_of
from vaultkit.sessions.dates import spelling_of
from vaultkit.sessions.lists import HEADING, ITEM, QUOTE, TABLE_RULE, Item, Page
from vaultkit.sessions.note import as_text
from vaultkit.text import one_line, shortened

MAX_LABEL = 120
# No escape works inside a wikilink, so a label gets look-alikes instead.
_IN_LABEL = str.maketrans("[]|`$<\\", "()/'＄‹/")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_SEPARATOR = re.compile(r"([*_]*)([ \t]*[-–—:·][ \t]+)\S")


@dataclass(frozen=True)
class Session:
    path: str
    title: str
    day: datetime.date | None

    @property
    def short_title(self) -> str:
        title = one_line("".join(c if c.isprintable() else " " for c in self.title))
        return shortened(title, MAX_LABEL)


def targets(session: Session, index: str, model: Link | None) -> Iterator[tuple[str, bool]]:
    """Ways to write the link, the model's own first, each with whether it is a Markdown link."""
    relative = posixpath.relpath(session.path, posixpath.dirname(index) or ".")
    written = model.target if model else ""
    forms = [session.path, relative if relative.startswith("../") else f"./{relative}"]
    if written.startswith(("./", "../")):
        forms.reverse()
    elif written.startswith("/"):
        forms.insert(0, f"/{session.path}")
    else:  # as many folders as the model names
        forms.insert(0, "/".join(session.path.split("/")[-1 - written.count("/") :]))
    is_markdown = bool(model and model.markdown)
    for markdown in dict.fromkeys((is_markdown, True)):
        keeps_extension = written.lower().endswith(".md") or markdown != is_markdown
        for form in forms:
            yield (form if keeps_extension else form[:-3]), markdown


def plain_line(session: Session, target: str, markdown: bool) -> str:
    return f"- {_link(target, markdown, stem_of(target) if markdown else None)} — {_text(session)}"


def line_like(page: Page, model: Item, session: Session, target: str, markdown: bool) -> str:
    line = page.lines[model.start]
    label = _label(model, session) or (session.short_title if markdown else None)
    link = _link(target, markdown, label, angled="](<" in model.link.text)
    link = "!" * (model.link.kind == "embed") + link
    shows_title = label is not None and session.short_title in label
    if model.shape == "row":
        return _row(page, model, session, link.replace("|", "\\|"), shows_title)
    start = (ITEM.match(line) or HEADING.match(line) or re.match(QUOTE, line) or [""])[0]
    lead, _, tail = line[len(start) :].partition(model.link.text)
    lead = _dated(lead.removesuffix("!").replace("~~", ""), model, session)
    separator = _SEPARATOR.match(tail)
    closing = re.search(r"[*_=(]*$", lead)
    is_open = closing and (lead.count(closing[0]) % 2 or "(" in closing[0])
    ending = closing[0][::-1].replace("(", ")") if closing and is_open else ""
    dated_tail = _dated(tail, model, session)
    if any(map(str.isdigit, dated_tail)):
        ending = dated_tail
    elif separator and not shows_title:
        ending += separator[2] + _text(session)
    return start + lead + link + ending + "  " * (model.shape == "line" and line.endswith("  "))


def _link(target: str, markdown: bool, label: str | None, angled: bool = False) -> str:
    label = label and label.translate(_IN_LABEL).replace("%%", "% %")
    if not markdown:
        return f"[[{target}|{label}]]" if label else f"[[{target}]]"
    # Obsidian decodes as JavaScript's decodeURI does, which leaves these encoded.
    encoded = quote(target, safe="/&+,;=?@$", errors="surrogateescape")
    return f"[{label}]({f'<{target}>' if angled and '%' not in target else encoded})"


def _text(session: Session) -> str:
    return as_text(session.short_title).replace("|", "\\|")


def _label(model: Item, session: Session) -> str | None:
    label = model.link.label
    if not label:
        return None
    if stem_of(label) == stem_of(model.link.target):  # its name or path, as the model gives it
        name = "/".join(session.path.split("/")[-1 - label.count("/") :])
        return name if label.endswith(".md") else name[:-3]
    spelling = model.day and spelling_of(label[:24], model.day)
    if not spelling or not session.day or "day" not in spelling.parts or spelling.start > 1:
        return session.short_title
    after = re.match(r"[\W_]*", label[spelling.end :])
    date = spelling_of(label[: spelling.end], model.day or session.day) or spelling
    rest = after[0] if after else ""
    is_bare_date = spelling.end + len(rest) == len(label)
    return date.of(session.day) + rest + ("" if is_bare_date else session.short_title)


def _dated(text: str, model: Item, session: Session) -> str:
    """The model's text if it is only a date and punctuation, with our date; else nothing."""
    if not any(map(str.isalnum, text)):
        return text
    spelling = model.day and spelling_of(text, model.day)
    if not spelling or not session.day or "day" not in spelling.parts:
        return ""
    outside = text[: spelling.start] + text[spelling.end :].removeprefix("日")
    return "" if any(map(str.isalnum, outside)) else spelling.of(session.day)


def _row(page: Page, model: Item, session: Session, link: str, shows_title: bool) -> str:
    line = page.lines[model.start]
    start = (re.match(rf"{QUOTE}\|?", line) or [""])[0]
    cells = _CELL_BORDER.split(line[len(start) :].replace(model.link.text, "\0", 1))
    end = cells.pop() + "|" if len(cells) > 1 and not cells[-1].strip() else ""
    names = _header(page, model.start, len(cells))
    words = [n for n, cell in enumerate(cells) if "\0" not in cell and re.search(r"[^\W\d]", cell)]
    words = [n for n in words if not _dated(cells[n], model, session) and "[[" not in cells[n]]
    titled = [n for n in words if re.search("titl|summ|desc|topic|what|note|subject", names[n])]
    others = [n for n in words if not re.search("status|proj|agent|machine|tag|who|by", names[n])]
    title_cell = titled[0] if titled else max(others, key=lambda n: len(cells[n]), default=None)
    filled = []
    for number, cell in enumerate(cells):
        if "\0" in cell:
            text = link
        elif number == title_cell and (titled or not shows_title):
            text = _text(session)
        else:
            text = _dated(cell, model, session).strip() if any(map(str.isalnum, cell)) else ""
        pad = " " * (cell[:1] == " " or cell[-1:] == " ")
        filled.append(f"{pad}{text}{pad}" if text else " ")
    row = "|".join(filled)
    return start + (row if start.endswith("|") else row.lstrip()) + end.strip()


def _header(page: Page, row: int, width: int) -> list[str]:
    while row > 1 and not TABLE_RULE.match(page.lines[row]):
        row -= 1
    names = _CELL_BORDER.split(page.lines[row - 1].strip(" >").removeprefix("|").lower())
    return (names + [""] * width)[:width]
