"""Prepares what `hook prompt` may name: the project's facts, decisions and dead ends."""

import datetime
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vaultkit.agents.dead_ends import dead_ends
from vaultkit.agents.hook_vault import context_or_none
from vaultkit.agents.matching import vocabulary
from vaultkit.agents.recall import Recallable
from vaultkit.brief.records import records_of
from vaultkit.checkouts import checkout_top
from vaultkit.config import CONFIG_NAME
from vaultkit.context import Context
from vaultkit.continuity.decision import REPO_DECISIONS
from vaultkit.continuity.layout import DECISIONS, HANDOFFS, PROJECTS, continuity_folder
from vaultkit.continuity.private import private_drive
from vaultkit.dates import written_date
from vaultkit.files import home_relative, is_hidden, read_note
from vaultkit.masking.masker import Masker
from vaultkit.memory.claude.locate import memory_folder
from vaultkit.memory.fact import expiry_of, fact_fields
from vaultkit.memory.index import INDEX_NAME, entries
from vaultkit.notes.properties import split_frontmatter
from vaultkit.text import decode, one_line, readable, shortened, split_lines

_MAX_GIST = 200


class _Found(NamedTuple):
    """`gist` is the one line that the agent is shown. The last three fields are for matching."""

    kind: str
    path: Path
    date: datetime.date
    gist: str
    subject: str
    summary: str
    body: str


def watched(vault: str) -> list[Path]:
    paths = [memory_folder(Path.cwd()), (checkout_top(Path.cwd()) or Path.cwd()) / REPO_DECISIONS]
    if context := context_or_none(vault):
        paths += (context.root / CONFIG_NAME, context.root / context.settings.sessions)
        paths.append(private_drive().root / HANDOFFS)
        if folder := continuity_folder(context):
            paths += (folder / name for name in (DECISIONS, HANDOFFS, PROJECTS))
    return paths


def prepare(vault: str) -> list[Recallable]:
    found = list(_facts(memory_folder(Path.cwd())))
    context = context_or_none(vault)
    with Masker(context.root if context else None) as masker:
        if context:
            found += _decisions_and_dead_ends(context, masker)
        shown = (text for each in found for text in (home_relative(each.path), each.gist))
        changes = masker.changes(shown)
    return [_recallable(each, changes) for each in found]


def _recallable(found: _Found, changes: dict[str, str]) -> Recallable:
    path, gist = (changes.get(text, text) for text in (home_relative(found.path), found.gist))
    line = f"- {found.kind}, {found.date}, {path}: {shortened(one_line(gist), _MAX_GIST)}"
    return Recallable(str(found.path), line, *vocabulary(found.subject, found.summary, found.body))


def _facts(folder: Path) -> Iterator[_Found]:
    index = _index_lines(folder)
    for path in sorted(folder.rglob("*.md")):
        name = path.relative_to(folder).as_posix()
        if name == INDEX_NAME or is_hidden(name) or not path.is_file():
            continue
        text = _text_of(path)
        fields, (_, body) = fact_fields(text), split_frontmatter(text)
        _, last_day = expiry_of(fields)
        if not text or (last_day and last_day < datetime.date.today()):
            continue
        modified = datetime.date.fromtimestamp(path.stat().st_mtime)
        date = written_date(fields.get("modified", "")) or modified
        description = fields.get("description", "")
        gist = description or body.strip().partition("\n")[0].lstrip("# ")
        summary = f"{path.stem} {description} {index.get(name, '')}"
        yield _Found("Fact", path, date, gist, fields.get("name", path.stem), summary, text)


def _index_lines(folder: Path) -> dict[str, str]:
    """Map each fact to its line in the index, where that line is about no other."""
    text = _text_of(folder / INDEX_NAME)
    lines, links = split_lines(text), [entry for entry in entries(text) if entry.is_link]
    counts = Counter(link.line for link in links)
    return {link.target: lines[link.line - 1] for link in links if counts[link.line] == 1}


def _text_of(path: Path) -> str:
    try:
        return readable(decode(read_note(path)))
    except OSError:
        return ""


def _decisions_and_dead_ends(context: Context, masker: Masker) -> Iterator[_Found]:
    for record in records_of(context, Path.cwd()):
        path, date, title = record.path, record.date, record.title
        if record.is_decision:
            gist = f"{title}.\n{record.reason}"
            yield _Found("Decision", path, date, gist, title, gist, record.text)
            continue
        body = split_frontmatter(record.text)[1]
        # A dead end is folded onto one line, so its note is masked first. Most notes have none.
        for text, subject in dead_ends(masker.text(body)) if any(dead_ends(body)) else ():
            yield _Found("Possible dead end", path, date, text, subject, text, title)
