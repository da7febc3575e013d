"""`needs-review`: the facts most likely to be wrong, where git can prove nothing."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from vaultkit.core.base.text import plural
from vaultkit.core.git.project_history import ProjectHistory
from vaultkit.core.git.reader import Commit
from vaultkit.core.git.runner import GitError
from vaultkit.core.notes.claims import live_state
from vaultkit.services.checks.staleness.dating import DatedNote, end_of_day
from vaultkit.services.checks.staleness.findings import NEEDS_REVIEW, RepoFinding, describe, iso_day
from vaultkit.services.checks.staleness.mentions import Kind
from vaultkit.services.checks.staleness.references import LostReference
from vaultkit.services.checks.staleness.source_files import can_use
from vaultkit.services.checks.staleness.status import unfinished_in

_MAX_FILES = 20  # of one note

RECHECKED = "rechecked"
RECHECKED_COMMIT = "rechecked_commit"
_OLD_DAYS = 14
_MANY_COMMITS = 20
_MUCH_CHANGED = 0.3  # of a file's lines
_MAX_REASONS = 3
_COUNT = re.compile(
    r"(?i)(?<![\w#.:/~–-])\d[\d,]*\+? (?:[a-z-]+ ){0,2}?(?:tests|specs|suites|files|tables|models"
    r"|endpoints|routes|pages|screens|views|components|modules|packages|services|migrations|commands"
    r"|scripts|macros|tools|plugins|packs|rules|skills|agents|workflows|languages|entries|users)\b"
)
_VERSION = re.compile(
    r"\b(?:[A-Za-z][\w.+-]*\*{0,2} v\d+\.\d+|(?:[Vv]ersion|[A-Z][\w.+-]*[a-z]) \d+\.\d+)"
    r"(?:\.\d+)?\b(?!%)"
)
_NUMBERED_PART = re.compile(
    r"(?i)(?:phase|step|section|stage|part|task|story|item|rule|wave|level)\b"
)


class ChangedFile(NamedTuple):
    path: str
    line: int  # where the note cites it
    commits: list[Commit]  # newest first
    blobs: tuple[str, str]  # before those commits, and now


class Churn:
    """Measures how much the files that a note cites have changed."""

    def __init__(self, past: ProjectHistory) -> None:
        self._past = past

    @cached_property
    def _edits(self) -> dict[str, list[tuple[Commit, str]]]:
        """For each file, the commits that changed it with the blob before each, newest first."""
        edits: dict[str, list[tuple[Commit, str]]] = {}
        for commit in self._past.commits:
            for change in commit.changes:
                if change.old_blob:
                    edits.setdefault(change.path, []).append((commit, change.old_blob))
        return edits

    def commits_after(self, time: float, recorded: list[str]) -> list[Commit]:
        """Return the commits that the recorded ones do not include.

        Those may have been squashed since, or be on another machine. Then `time` decides.
        """
        commits, starts = self._past.commits, tuple(recorded)
        known = [commit.id for commit in commits if commit.id.startswith(starts)] if starts else []
        if not known or len(known) < len(recorded):
            return [commit for commit in commits if commit.time > time]
        included = set(known)
        for commit in commits:  # children come before their parents
            if commit.id in included:
                included.update(commit.parents)
        return [commit for commit in commits if commit.id not in included]

    def cited_files(self, note: DatedNote, commits: list[Commit]) -> list[ChangedFile]:
        """Return the source files that a note cites and that these commits changed."""
        recent = {commit.id for commit in commits}
        changed = []
        for path, line in self._cited(note).items():
            if edits := [edit for edit in self._edits.get(path, ()) if edit[0].id in recent]:
                blobs = (edits[-1][1], self._past.files[path])
                changed.append(ChangedFile(path, line, [commit for commit, _ in edits], blobs))
        return sorted(changed, key=lambda file: -len(file.commits))[:_MAX_FILES]

    def shares(self, files: list[ChangedFile]) -> dict[tuple[str, str], float]:
        """Return how much of its lines each file has changed, from 0 to 1, by its two blobs."""
        pairs = list({file.blobs for file in files})
        contents = self._past.contents([blob for pair in pairs for blob in pair])
        try:
            return {pair: _share(next(contents), next(contents)) for pair in pairs}
        except GitError:  # a partial clone, which the search for names reports
            return {}

    def _cited(self, note: DatedNote) -> dict[str, int]:
        cited: dict[str, int] = {}
        for mention in note.mentions:
            if mention.kind is Kind.PATH:
                paths = [mention.key]
                if mention.key not in self._past.files:
                    paths = self._past.index.ending_in(mention.key)
                if len(paths) == 1 and self._past.files.get(paths[0]) and can_use(paths[0]):
                    cited.setdefault(paths[0], mention.line.number)
        return cited


def _share(then: bytes | None, now: bytes | None) -> float:
    old, new = (set((data or b"").splitlines()) for data in (then, now))
    return len(old ^ new) / max(len(old) + len(new), 1)


class _Reason(NamedTuple):
    points: int
    line: int
    words: str
    to_read: str
    commit: Commit | None = None


@dataclass
class _Fact:
    """A fact, and what has happened since it was last written or rechecked."""

    note: DatedNote
    doubts: list[LostReference]  # what it names that has gone, where that proves nothing
    since: float
    is_rechecked: bool
    commits: list[Commit] | None = None  # None without a repository
    changed_files: list[ChangedFile] = field(default_factory=list)

    @property
    def days(self) -> int:
        return int((time.time() - self.since) / 86_400)


def review(
    facts: list[tuple[DatedNote, list[LostReference]]], churn: Churn | None
) -> list[RepoFinding]:
    """Say which facts should be read again, and why. `churn` is None without a repository."""
    looked_at = [_look_at(note, doubts, churn) for note, doubts in facts]
    shares = {}
    if churn:
        shares = churn.shares([file for fact in looked_at for file in fact.changed_files])
    findings = (_finding(fact, _reasons(fact, shares)) for fact in looked_at)
    return [item for item in findings if item]


def _look_at(note: DatedNote, doubts: list[LostReference], churn: Churn | None) -> _Fact:
    fact = _Fact(note, doubts, note.last_written, is_rechecked=False)
    recorded = []
    rechecked = end_of_day(note.prose.fields.get(RECHECKED, "")[:10])
    if rechecked and rechecked >= fact.since:
        fact.since, fact.is_rechecked = rechecked, True
        recorded = note.prose.fields.get(RECHECKED_COMMIT, "").split()
    if churn:
        fact.commits = churn.commits_after(fact.since, recorded)
        fact.changed_files = churn.cited_files(note, fact.commits)
    return fact


def _reasons(fact: _Fact, shares: dict[tuple[str, str], float]) -> list[_Reason]:
    reasons = [*_doubts(fact), *_changed_code(fact, shares)]
    is_old = fact.days >= _OLD_DAYS
    if fact.commits is None:
        has_moved_on = is_old
    elif len(fact.commits) >= _MANY_COMMITS:
        has_moved_on = True
    elif fact.is_rechecked:
        has_moved_on = bool(reasons)
    else:
        has_moved_on = is_old and bool(fact.commits)
    if has_moved_on:
        reasons += _figures(fact.note)
    if has_moved_on or not fact.is_rechecked:
        if "expires" not in fact.note.prose.fields:
            reasons += _live_state(fact.note)
        if is_old:
            reasons += _unfinished(fact.note, fact.days)
    return reasons


def _finding(fact: _Fact, reasons: list[_Reason]) -> RepoFinding | None:
    if not reasons:
        return None
    best = sorted(reasons, key=lambda reason: -reason.points)[:_MAX_REASONS]
    when = f"{'rechecked' if fact.is_rechecked else 'written'} on {iso_day(fact.since)}"
    to_read = " and ".join(dict.fromkeys(reason.to_read for reason in best))
    commit = next((reason.commit for reason in best if reason.commit), None)
    return RepoFinding(
        NEEDS_REVIEW,
        str(fact.note.file.path),
        best[0].line,
        None,
        f"It was last {when}. {' '.join(reason.words for reason in best)}",
        f"Read {to_read}. Then correct the fact, prune it, or run `vaultkit recheck`.",
        commit.id if commit else None,
        iso_day(commit.time) if commit else None,
        score=sum(reason.points for reason in reasons),
    )


def _doubts(fact: _Fact) -> Iterator[_Reason]:
    doubts = fact.doubts
    if fact.is_rechecked:
        newer = {commit.id for commit in fact.commits or ()}
        doubts = [doubt for doubt in doubts if doubt.lost.commit.id in newer]
    for doubt in list({doubt.mention.key: doubt for doubt in doubts}.values())[:2]:
        commit = doubt.lost.commit
        words = f"It names {doubt.mention.key}, which went in {describe(commit)}."
        yield _Reason(3, doubt.mention.line.number, words, f"`git show {commit.id[:8]}`", commit)


def _changed_code(fact: _Fact, shares: dict[tuple[str, str], float]) -> Iterator[_Reason]:
    """Yield the most changed of the cited files. After a recheck, any change counts."""
    for file in sorted(fact.changed_files, key=lambda file: -shares.get(file.blobs, 0))[:2]:
        share = shares.get(file.blobs, 0)
        if share >= _MUCH_CHANGED or fact.is_rechecked:
            words = (
                f"Since then {plural(len(file.commits), 'commit')} changed {file.path}, "
                f"in {max(share, 0.01):.0%} of its lines."
            )
            points = 3 if share >= 2 * _MUCH_CHANGED else 2
            yield _Reason(points, file.line, words, file.path, file.commits[0])


def _figures(note: DatedNote) -> Iterator[_Reason]:
    if note.prose.fields.get("type") in ("feedback", "user"):  # their figures tell an anecdote
        return
    kinds = (
        (_COUNT, "a count", "what it counts"),
        (_VERSION, "a version", "the manifest that sets that version"),
    )
    for pattern, kind, to_read in kinds:
        found = (
            _Reason(2, line.number, f"It gives {kind}: “{match[0]}”.", to_read)
            for line in note.prose.lines
            for match in pattern.finditer(line.text)
            if not line.is_code and not _NUMBERED_PART.match(match[0])
        )
        if first := next(found, None):
            yield first


def _live_state(note: DatedNote) -> Iterator[_Reason]:
    current = {line.number for line in note.prose.lines}
    for state in live_state(note.file.text):
        if state.line in current:
            words = f"It copies live state: “{state.phrase}”."
            yield _Reason(3, state.line, words, "the live system's own status")
            return


def _unfinished(note: DatedNote, days: int) -> Iterator[_Reason]:
    if claim := next(unfinished_in(note.prose), None):
        words = f"It has said “{claim.phrase}” for {plural(days, 'day')}."
        points = 4 if claim.line.is_description else 2
        yield _Reason(points, claim.line.number, words, "the log since that day")
