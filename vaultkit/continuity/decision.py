"""Proposals, and the decisions that they become."""

import datetime
import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from vaultkit.continuity.fields import FORMAT, Note, flat, render_note
from vaultkit.notes.links import scan_links
from vaultkit.notes.names import stem_of
from vaultkit.notes.properties import dump_properties

REPO_DECISIONS = "docs/decisions"
_NOT_IN_FORCE = re.compile(
    r"\W*(propos|draft|pending|open|unconfirmed|not |await|reject|declin|supersed|deprecat|withdr)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Proposal:
    """`repo` is the repository that will hold the decision, when one was asked for."""

    id: str
    title: str
    why: str
    consequence: str
    date: datetime.date | None
    path: str
    project: str = ""
    repo: str = ""


def proposal_id(*texts: str) -> str:
    """From the text, so that proposing the same thing twice makes one proposal."""
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:6]


def is_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{6}", text))


def proposal_text(proposal: Proposal) -> str:
    properties = {
        "id": proposal.id,
        "status": "proposed",
        "date": proposal.date,
        "project": proposal.project,
        "repo": proposal.repo,
    }
    sections = {"Why": proposal.why, "Consequence": proposal.consequence}
    return render_note("decision", properties, proposal.title, sections)


def decision_text(proposal: Proposal, note: Note, how: str, machine: str) -> str:
    """Only properties change: whatever the human added to the proposal stays."""
    properties = {key: value for key, value in note.properties.items() if key != "repo"} | {
        "type": "decision",
        "format": FORMAT,
        "id": proposal.id,
        "status": "confirmed",
        "date": datetime.date.today(),
        "proposed": proposal.date or "undated",
        "confirmed": how,
        "machine": machine,
    }
    body = note.body if note.properties else note.text.strip()
    return f"---\n{dump_properties(properties)}---\n{body}\n"


def proposal_from(note: Note, path: str) -> Proposal:
    return Proposal(
        id=id_of(note) or stem_of(Path(path).name),
        title=note.title or stem_of(Path(path).name),
        why=note.get("why"),
        consequence=note.get("consequence"),
        date=note.date("date"),
        path=path,
        project=note.get("project"),
        repo=note.get("repo"),
    )


def id_of(note: Note) -> str:
    return flat(note.properties.get("id", ""))


def is_in_force(note: Note) -> bool:
    """One that a person wrote and gave no status counts as decided."""
    statuses = ("" if note.kind else note.get("status"), flat(note.properties.get("status", "")))
    is_unconfirmed = flat(note.properties.get("confirmed", "")).lower() in ("false", "no")
    is_proposal = flat(note.properties.get("type", "")).lower() == "proposal"
    is_titled_so = not note.kind and re.match(
        r"(?i)\W*(proposal|proposed|draft)\s*[:\])]", note.title
    )
    return not (
        is_unconfirmed or is_proposal or is_titled_so or any(map(_NOT_IN_FORCE.match, statuses))
    )


def linked(texts: Iterable[str], paths: Iterable[str]) -> list[str]:
    """The notes among `paths` that the texts link, or name by their path."""
    by_name = {stem_of(path).casefold(): path for path in paths}
    targets: list[str] = []
    for text in texts if by_name else ():
        targets += [link.target for link in scan_links(text)]
        targets += re.findall(r"(?i)04_decisions/([^\n`()\[\]|#]{1,200}?\.md)", text)
    names = (stem_of(target).casefold() for target in targets)
    return list(dict.fromkeys(by_name[name] for name in names if name in by_name))


def next_number(paths: Iterable[str]) -> str:
    names = (re.match(r"(?i)(?:adr-?)?(\d{1,6})(?!\d|-\d\d-\d\d)", stem_of(path)) for path in paths)
    return f"{max((int(name[1]) for name in names if name), default=0) + 1:04}"
