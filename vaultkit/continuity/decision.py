"""Proposals, and the decisions that they become."""

import datetime
import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from vaultkit.arguments import existing_folder
from vaultkit.continuity.drive import Drive
from vaultkit.continuity.fields import FORMAT, Document, parse_note, render_note
from vaultkit.continuity.layout import PROPOSALS
from vaultkit.errors import VaultkitError
from vaultkit.gitsync.project import ProjectRepo
from vaultkit.notes.links import scan_links
from vaultkit.notes.names import stem_of
from vaultkit.notes.properties import dump_properties
from vaultkit.projects.project import Project
from vaultkit.results.continuity import Proposal

REPO_DECISIONS = "docs/decisions"
_CONFIRMED = re.compile(r"(?i)\W*(confirmed|accepted|approved|adopted|decided)\b")
_TITLED_AS_PROPOSAL = re.compile(r"(?i)\W*(proposal|proposed|draft)\s*[:\])]")
_NOT_IN_FORCE = re.compile(
    r"\W*(propos|draft|pending|open|unconfirmed|not |await|reject|declin|supersed|deprecat|withdr)",
    re.IGNORECASE,
)


def proposal_id(*texts: str) -> str:
    """Make an id from the text, so that proposing the same thing twice makes one proposal."""
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:6]


def is_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{6}", text))


def proposal_text(proposal: Proposal, about: Project | None) -> str:
    """Return a proposal's note. `about` tells its project from others of the same name."""
    properties = {
        "id": proposal.id,
        "status": "proposed",
        "date": proposal.date,
        "project": proposal.project,
        "repo": proposal.repo,
        "checkout": about and about.path,
        "remote": about and about.remote,
    }
    sections = {"Why": proposal.why, "Consequence": proposal.consequence}
    return render_note("decision", properties, proposal.title, sections)


def decision_text(proposal: Proposal, note: Document, how: str, machine: str) -> str:
    """Return the confirmed note. Only properties change, so what the human added stays."""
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


def proposal_from(note: Document, path: str) -> Proposal:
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


def id_of(note: Document) -> str:
    return note.value_of("id")


def is_in_force(note: Document) -> bool:
    """Say whether a decision holds. One that a person wrote and gave no status does."""
    if note.value_of("confirmed").lower() in ("false", "no"):
        return False
    if note.value_of("type").lower() == "proposal":
        return False
    if not note.kind and _TITLED_AS_PROPOSAL.match(note.title):
        return False
    return not any(map(_NOT_IN_FORCE.match, _statuses(note)))


def is_confirmed(note: Document) -> bool:
    """Say whether a decision holds, and says itself that it was confirmed or accepted."""
    says_so = note.kind == "decision" or any(map(_CONFIRMED.match, _statuses(note)))
    return says_so and is_in_force(note)


def find_in_force(drive: Drive, folder: str, name: str, id: str) -> tuple[str, bytes] | None:
    """Return the path and bytes of the decision with this id, among files with this name."""
    for path, data in drive.read_many(p for p in drive.notes(folder) if name in p).items():
        note = parse_note(data)
        if id_of(note) == id and is_in_force(note):
            return path, data
    return None


def read_proposals(drive: Drive) -> dict[str, tuple[Document, bytes]]:
    """Return each proposal that waits, by its path, oldest first."""
    files = drive.read_many(sorted(drive.notes(PROPOSALS, depth=1)))
    return {path: (parse_note(data), data) for path, data in files.items()}


def repository_at(folder: Path) -> ProjectRepo:
    """Return the repository that is to hold a decision."""
    if repo := ProjectRepo.at(existing_folder(folder)):
        return repo
    raise VaultkitError(
        "no-repository",
        f"{folder} is not a git repository, so it cannot hold the decision.",
        "Pass --repo DIR with the repository's folder on this machine.",
    )


def linked(texts: Iterable[str], paths: Iterable[str]) -> list[str]:
    """Return the notes among `paths` that the texts link, or name by their path."""
    by_name = {stem_of(path).casefold(): path for path in paths}
    targets: list[str] = []
    for text in texts if by_name else ():
        targets += [link.target for link in scan_links(text)]
        targets += re.findall(r"(?i)04_decisions/([^\n`()\[\]|#]{1,200}?\.md)", text)
    names = (stem_of(target).casefold() for target in targets)
    return list(dict.fromkeys(by_name[name] for name in names if name in by_name))


def next_number(paths: Iterable[str]) -> str:
    """Return the number after the highest among a repository's decisions, as in `0007`."""
    names = (re.match(r"(?i)(?:adr-?)?(\d{1,6})(?!\d|-\d\d-\d\d)", stem_of(path)) for path in paths)
    return f"{max((int(name[1]) for name in names if name), default=0) + 1:04}"


def _statuses(note: Document) -> list[str]:
    """In vaultkit's own notes only the property counts, since the rest is the user's text."""
    if note.kind:
        return [note.value_of("status")]
    return [note.value_of("status"), note.get("status")]
