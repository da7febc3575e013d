"""How much the files that a note cites have changed."""

from functools import cached_property
from typing import NamedTuple

from vaultkit.gitsync.past import Past
from vaultkit.gitsync.reader import Commit
from vaultkit.gitsync.runner import GitError
from vaultkit.staleness.languages import can_use
from vaultkit.staleness.mentions import Kind
from vaultkit.staleness.present import Present
from vaultkit.staleness.references import DatedNote

_MAX_FILES = 20  # of one note


class ChangedFile(NamedTuple):
    path: str
    line: int  # where the note cites it
    commits: list[Commit]  # newest first
    blobs: tuple[str, str]  # before those commits, and now


class Churn:
    def __init__(self, past: Past, present: Present) -> None:
        self._past = past
        self._present = present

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
                blobs = (edits[-1][1], self._present.files[path])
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
                if mention.key not in self._present.files:
                    paths = self._present.index.ending_in(mention.key)
                if len(paths) == 1 and self._present.files.get(paths[0]) and can_use(paths[0]):
                    cited.setdefault(paths[0], mention.line.number)
        return cited


def _share(then: bytes | None, now: bytes | None) -> float:
    old, new = (set((data or b"").splitlines()) for data in (then, now))
    return len(old ^ new) / max(len(old) + len(new), 1)
