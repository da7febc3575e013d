"""Collects what goes into a brief, each source with its date and age."""

import datetime
from dataclasses import dataclass, field

from vaultkit.continuity.budget import NEVER_CUT, Part
from vaultkit.continuity.catalog import stated_day
from vaultkit.continuity.contradictions import branch_of, commit_of
from vaultkit.continuity.dates import day_of, with_age, written_date
from vaultkit.continuity.drive import Drive
from vaultkit.continuity.fields import Note, flat
from vaultkit.continuity.handoff import UNCHECKED
from vaultkit.gitsync.project import ProjectRepo
from vaultkit.gitsync.repo import without_credentials
from vaultkit.text import one_line

# What is kept when not everything fits, first to last.
FIRST, STATE, QUESTIONS, DECISION, AGENT, PROJECT, DETAIL, RULES, LOG, MEMORY, LISTS = range(1, 12)
# A decision's fields, which in a handoff are notes like any other.
_REASONS = ("Why", "Consequence")


@dataclass(frozen=True)
class Source:
    """In a result, `path` is relative if it is in the vault, and otherwise absolute."""

    path: str
    date: datetime.date


@dataclass
class Briefing:
    parts: list[Part] = field(default_factory=list)
    sources: dict[Part, Source] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    expired: list[str] = field(default_factory=list)

    def quote(
        self, name: str, source: Source, text: str, rank: int, keep_end: bool = False
    ) -> None:
        if text:
            heading = f"## {name} ({with_age(source.date)})"
            part = Part(name, heading, without_credentials(text), rank, keep_end)
            self.parts.append(part)
            self.sources[part] = source

    def mention(self, line: str) -> None:
        self.parts.append(Part("a remark", "", line, LISTS))

    def quote_note(self, name: str, source: Source, note: Note, rank: int) -> None:
        """An expired note is named, and costs no budget beyond that."""
        if expiry := self._expiry(name, note):
            self.quote(name, source, f"Expired on {expiry}, so not quoted.", rank)
        else:
            self.quote(name, source, _demoted(note.body), rank)

    def quote_handoff(self, name: str, source: Source, note: Note) -> None:
        facts = {
            "Task": note.title,
            "Agent": flat(note.properties.get("agent", "")),
            "Repository": note.get("repo"),
            "Remote": note.get("remote"),
            "Branch": note.get("branch") or branch_of(note),
            "Commit": (not note.kind and note.get("commit")) or commit_of(note)[:10],
        }
        line = ". ".join(f"{key}: {one_line(value)[:160]}" for key, value in facts.items() if value)
        unknown = "not found under a usual heading" if note.rest else "not recorded"
        must_know = (
            f"Next: {note.get('next') or unknown}",
            f"Blockers: {note.get('blockers') or unknown}",
        )
        reasons = (f"{key}: {text}" for key in _REASONS if (text := note.get(key.lower())))
        rest = _demoted("\n".join([*reasons, note.rest]).strip())
        self.quote(name, source, "\n".join(must_know), NEVER_CUT)
        # Where no heading was understood, the next step is somewhere in the rest.
        for what, text, rank in (
            ("where", line, FIRST),
            ("status", note.get("status") and f"Status: {note.get('status')}", STATE),
            ("verification", f"Verified: {note.get('verified') or UNCHECKED}", STATE),
            ("notes", rest, DETAIL if note.get("next") else FIRST),
            ("commands", note.get("ran") and f"Ran:\n{note.get('ran')}", LISTS),
            ("changed files", note.get("changed") and f"Changed: {note.get('changed')}", LISTS),
        ):
            if text:
                self.parts.append(Part(handoff_part(what), "", without_credentials(text), rank))
        if expiry := self._expiry(name, note):
            self.warnings.append(f"The handoff expired on {expiry}.")

    def _expiry(self, name: str, note: Note) -> datetime.date | None:
        given = one_line(flat(note.properties.get("expires", "")))[:80]
        if expiry := expired_on(given):
            self.expired.append(f"{name} expired on {expiry}")
        elif any(map(str.isdigit, given)) and not written_date(given):
            self.warnings.append(
                f"{name} may have expired: `expires: {given}` is not one clear date. "
                "Write it as YYYY-MM-DD."
            )
        return expiry


def handoff_part(what: str) -> str:
    return "the handoff's " + ("repository and branch" if what == "where" else what)


def expired_on(expires: object) -> datetime.date | None:
    day = written_date(flat(expires)[:80])
    return day if day and day < datetime.date.today() else None


def source_of(drive: Drive, path: str, note: Note | None, repo: ProjectRepo | None) -> Source:
    """Dated by its own word, else by git, since a clone resets modification times."""
    day = note and (note.date("updated") or stated_day(path, note))
    if not day and repo:
        day = repo.last_commit_day(str(drive.root / path))
    if not day:
        stat = drive.stats([path]).get(path)
        day = day_of(stat[1]) if stat else datetime.date.today()
    return Source(str(drive.root / path), day)


def _demoted(text: str) -> str:
    """A note's own headings must not read as the brief's, nor its open fence swallow the rest."""
    lines, is_code, fence = [], False, ""
    for line in text.split("\n"):
        is_code ^= line.startswith(("```", "~~~"))
        if not is_code and line.startswith(("# ", "## ")):
            line = f"### {line.lstrip('# ')}"
        lines.append(line)
        fence = line[:3] if line.startswith(("```", "~~~")) else fence
    return "\n".join([*lines, fence] if is_code else lines)
