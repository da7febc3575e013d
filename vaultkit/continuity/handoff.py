"""A handoff's name and text, and how to tell one from any other file."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vaultkit.continuity.dates import written_date
from vaultkit.continuity.fields import Note, render_note, tidy
from vaultkit.continuity.identity import subject_of
from vaultkit.gitsync.repo import without_credentials
from vaultkit.notes.names import slugify

UNCHECKED = "unchecked"
MAX_CHANGED = 200
_HANDOFF = re.compile(r"hand[-_ ]?(?:off|over)", re.IGNORECASE)
_AGENT = re.compile(r"\d[-_ ](?:claude|codex|gemini|cursor|copilot|aider)[-_ ]", re.IGNORECASE)
_FIELDS = {"repo", "remote", "branch", "changed", "ran", "verified", "status", "blockers", "next"}


@dataclass(frozen=True, kw_only=True)
class Handoff:
    task: str
    agent: str
    status: str
    next: str
    blockers: str
    ran: Sequence[str]
    verified: str
    body: str
    decisions: Sequence[str]
    project: str
    repo: str = ""
    remote: str = ""
    branch: str = ""
    commit: str = ""
    changed: Sequence[str] = ()
    changed_scope: str = ""

    def file_name(self, day: datetime.date, tag: str) -> str:
        agent = re.sub(r"^(claude|codex)-(?:code|cli)$", r"\1", slugify(self.agent, "agent"))[:24]
        task = slugify(self.task, "task")
        if agent == "codex":
            task = f"{task.removesuffix('-handoff')}-handoff"
        elif agent == "claude" and (tag := slugify(tag, "")[:24]):
            task = f"{tag}-{task.removeprefix(f'{tag}-')}"
        return f"{day}-{agent}-{task}.md"

    def render(self, written: datetime.datetime) -> str:
        properties = {
            "date": written.date(),
            "written": written.isoformat(timespec="milliseconds"),
            "agent": tidy(self.agent),
            "project": tidy(self.project),
            "repo": tidy(self.repo),
            "remote": tidy(self.remote),
            "branch": tidy(self.branch),
            "commit": self.commit,
        }
        changed = [_code_item(path) for path in self.changed[:MAX_CHANGED]]
        if len(self.changed) > MAX_CHANGED:
            changed.append(f"- and {len(self.changed) - MAX_CHANGED:,} more")
        sections = {
            "Next": self.next,
            "Blockers": self.blockers,
            "Status": self.status,
            "Verified": self.verified.strip() or UNCHECKED,
            "Ran": "\n".join(map(_code_item, self.ran)),
            "Changed": "\n".join([f"{self.changed_scope}:", *changed]) if changed else "Nothing.",
            "Decisions": "\n".join(f"- [[{name}]]" for name in self.decisions),
            "Notes": self.body,
        }
        portable = {heading: _portable(text) for heading, text in sections.items()}
        return render_note("handoff", properties, _portable(tidy(self.task)), portable)


def may_be_handoff(name: str) -> bool:
    return name.lower().endswith(".md") and name[:1].isdigit() and bool(written_date(name))


def is_plainly_handoff(name: str, note: Note) -> bool:
    """For a folder that holds other things too: name and content must both say so."""
    if not may_be_handoff(name):
        return False
    if str(note.properties.get("type", "")).lower() == "handoff":
        return True
    fields = _FIELDS & note.fields.keys()
    if not (_HANDOFF.search(name) or _AGENT.search(name)):
        return {"repo", "branch", "next", "blockers"} <= fields
    has_repository = "branch" in fields or subject_of(note).names_a_project(set())
    if _HANDOFF.search(note.title):
        return has_repository or (len(fields) >= 2 and bool(_AGENT.search(name)))
    return "next" in fields and (has_repository or (len(fields) >= 3 and bool(_AGENT.search(name))))


def _portable(text: str) -> str:
    """The other machine has another home folder, and nobody needs the credentials."""
    for home in {Path.home(), Path.home().resolve()} - {Path(Path.home().anchor)}:
        text = re.sub(rf"(?<![\w./~-]){re.escape(str(home))}(?![\w-]|\.\w)", "~", text)
    return without_credentials(text)


def _code_item(text: str) -> str:
    text = tidy(text)
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    if "\n" in text:
        return f"- ``{ticks}\n{text}\n``{ticks}".replace("\n", "\n  ")
    return f"- {ticks} {text} {ticks}" if len(ticks) > 1 else f"- `{text}`"
