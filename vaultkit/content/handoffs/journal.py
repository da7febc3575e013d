"""A scheduled agent's `NOTES.md` and `ASK.md`: their entries, and edits that only add lines."""

import datetime
import os
import re
from pathlib import Path

from vaultkit.content.handoffs.fields import plain_text, tidy, without_headings
from vaultkit.core.base.dates import written_date
from vaultkit.core.base.results.handoffs import Question
from vaultkit.core.base.text import decode, encode, newline_of, readable, split_lines
from vaultkit.core.notes.outline import Outline

AGENT = "AGENT.md"
NOTES = "NOTES.md"
ASK = "ASK.md"
ASK_TITLE = "# Questions"
_WINDOW = 32_768
_QUESTION = re.compile(r"#{2,3}[ \t\xa0]+(q\d{1,9})\b(.*)", re.IGNORECASE)
_ANSWER = re.compile(r"[*_]*(?:answer|a)\b( ?\([^)]{0,60}\))?[*_]*:[*_]*(.*)", re.IGNORECASE)


def log_entry(text: str) -> str:
    return f"## {_now()}\n\n{without_headings(tidy(text))}\n"


def question_entry(id: str, text: str) -> str:
    return f"## {id} ({_now()})\n\n{_quoted(text)}\n"


def addition(path: Path, title: str, entry: str) -> bytes:
    """Return what to append to the file for an entry. An empty file gets the title first."""
    ends = _ends(path) if path.exists() else b""
    return _addition(ends, entry if decode(ends).strip() else f"{title}\n\n{entry}")


def end_of(path: Path) -> str:
    """Return the last part of a file of any size."""
    return plain_text(_ends(path)).strip()


def last_entries(text: str, entries: int = 5, lines: int = 60) -> str:
    starts = [match.start() for match in re.finditer(r"(?m)^## ", text)]
    start = starts[-entries:][0] if len(starts) > entries else 0
    return "\n".join(text[start:].split("\n")[-lines:])


def questions_in(data: bytes) -> list[Question]:
    return [question for question, _ in _parse(split_lines(decode(data)))]


def preface_of(data: bytes) -> str:
    """Return what somebody wrote above the numbered questions."""
    lines = plain_text(data).strip().split("\n")
    end = next((n for n, line in enumerate(lines) if _QUESTION.match(line)), len(lines))
    return "\n".join(line for line in lines[:end] if not line.startswith("# ")).strip()


def with_answer(data: bytes, question: Question, text: str) -> bytes:
    lines = split_lines(decode(data))
    end = next(end for found, end in _parse(lines) if found == question)
    before = encode("".join(lines[:end]), like=data)
    answer = f"Answer ({_now()}):\n{_quoted(text)}\n"
    return before + _addition(before, answer) + data[len(before) :]


def _parse(lines: list[str]) -> list[tuple[Question, int]]:
    """Return each question, with the number of the line after its last."""
    headings = Outline("".join(lines).replace("\xa0", " ")).headings
    others = {one.line for one in headings if one.level <= 2 and lines[one.line].startswith("#")}
    # A question starts even in code, so that a fence left open hides none that was added later.
    starts = [n for n, line in enumerate(lines) if n in others or _QUESTION.match(line)]
    found = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        if heading := _QUESTION.match(lines[start].rstrip()):
            while not lines[end - 1].strip():
                end -= 1
            found.append((_question(heading[1].upper(), heading[2], lines[start + 1 : end]), end))
    return found


def _question(id: str, heading: str, lines: list[str]) -> Question:
    asked = [re.sub(r"^\s*\([^)]*\)", "", heading).strip(" :-—·")]
    answer: list[str] = []
    answered, target = None, asked
    for line in lines:
        if match := _ANSWER.match(line.strip()):
            answered, target, line = written_date(match[1] or ""), answer, match[2].strip()
        target.append(re.sub(r"^> ?", "", line.rstrip()))
    text, reply = (readable("\n".join(part)).strip() for part in (asked, answer))
    return Question(id, text, written_date(heading), reply, answered)


def _ends(path: Path) -> bytes:
    """Return the last part of a file, behind its first bytes, which tell the encoding."""
    with path.open("rb") as file:
        start = file.read(4)
        size = file.seek(0, os.SEEK_END)
        file.seek(max(len(start), (size - _WINDOW) // 2 * 2))
        return start + file.read()


def _addition(before: bytes, entry: str) -> bytes:
    """Return the entry after a blank line, with the encoding and line ends of `before`."""
    text = decode(before)
    newline = newline_of(text)
    ending = text[-4:].replace(newline, "\n")
    if not text or ending.endswith("\n\n"):
        gap = ""
    elif ending.endswith("\n"):
        gap = "\n"
    else:
        gap = "\n\n"
    data = encode((gap + entry).replace("\n", newline), like=before)
    return data[len(encode("", like=before)) :]


def _quoted(text: str) -> str:
    """Quote each line, so that none is taken for a heading or an answer."""
    return "\n".join(f"> {line}".rstrip() for line in tidy(text).split("\n"))


def _now() -> str:
    return datetime.datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %z")
