"""Finds the commits that have probably overtaken a handoff's next step.

Such a commit changes a path that the step names, defines or removes a name that it gives, or has
a subject that repeats it. That is a guess, so it marks a thread and never ends one.
"""

import re
from collections.abc import Iterator

from vaultkit.content.handoffs.fields import NoteFields
from vaultkit.content.handoffs.handoff import uncommitted_of
from vaultkit.content.handoffs.threads import Age
from vaultkit.core.base.text import caseless, readable
from vaultkit.core.git import reader
from vaultkit.core.git.project_history import PathIndex, ProjectHistory
from vaultkit.core.git.reader import Commit
from vaultkit.services.checks.prose import Prose
from vaultkit.services.checks.staleness.mentions import Kind, Mention, mentions_in
from vaultkit.services.checks.staleness.source_files import can_define, defines, scripts_in

_JUST_AFTER_SECONDS = 3_600
_MAX_TEXT = 20_000
_MAX_NAMES = 50
_MAX_SEARCHED = 200  # the commits whose code is read; a step is mostly done early
_MAX_KEPT = 5
_SHORT_ID = 8
_SUBJECT_TAGS = re.compile(r"^\S+: |\(#\d+\)$")
_WORD = re.compile(r"[^\W_]{3,}|\d+")
_STEM_LETTERS = 5
_CLAUSE_END = re.compile(r"\n|[.;:,]\s|\s[-–—(]")


def age_of(note: NoteFields, written: float, commits: list[Commit], past: ProjectHistory) -> Age:
    """Hold a handoff against the commits that followed it, which are given oldest first."""
    step = note.get("next")[:_MAX_TEXT]
    later, committed = _without_own_work(note, written, commits)
    mentions = mentions_in(Prose("", f"\n{step}"))
    files, folders = _named_paths(mentions, commits)
    # The strongest signs come first.
    found = [
        *_repeating(step, later),
        *_changing_names(mentions, later[:_MAX_SEARCHED], past),
        *(one for one in later if any(c.path in files and not c.is_edit for c in one.changes)),
        *(one for one in later if any(c.path in files for c in one.changes)),
        *(one for one in later if any(c.path.startswith(folders) for c in one.changes)),
    ]
    shown = list(dict.fromkeys(f"{one.id[:_SHORT_ID]} {readable(one.subject)}" for one in found))
    return Age(len(commits), tuple(shown[:_MAX_KEPT]), len(shown), tuple(sorted(committed)))


def _without_own_work(
    note: NoteFields, written: float, commits: list[Commit]
) -> tuple[list[Commit], set[str]]:
    """Take out the work that the handoff describes, which is each such file's first change.

    Also return the files that were uncommitted then, and that a commit has changed since.
    """
    recorded = uncommitted_of(note)
    if recorded is None:
        told = "\n\n".join([note.get("changed"), note.get("status"), note.rest])[:_MAX_TEXT]
        waiting = _named_paths(mentions_in(Prose("", f"\n{told}")), commits)[0]
    else:
        waiting = set(recorded)
    later = []
    for commit in commits:
        own = waiting.intersection(change.path for change in commit.changes)
        waiting -= own
        if own and commit.written <= written + _JUST_AFTER_SECONDS:
            continue
        if own and recorded:
            commit = commit._replace(changes=[c for c in commit.changes if c.path not in own])
        later.append(commit)
    return later, set(recorded or ()) - waiting


def _named_paths(
    mentions: list[Mention], commits: list[Commit]
) -> tuple[set[str], tuple[str, ...]]:
    """Return the changed files that the mentions mean, and the folders, each with its slash."""
    changes = [change for commit in commits for change in commit.changes]
    was_there = {change.path: bool(change.old_blob) for change in reversed(changes)}
    index, files, folders = PathIndex(was_there), set(), set()
    for mention in (one for one in mentions if one.kind is Kind.PATH):
        key = mention.key.strip("/")
        paths = [key] if key in index.paths else index.ending_in(key)
        paths = [path for path in paths if was_there.get(path)] or paths
        if len(paths) == 1 and paths[0] in was_there:
            files.add(paths[0])
        elif len(paths) == 1:
            folders.add(f"{paths[0]}/")
    return files, tuple(folders)


def _changing_names(
    mentions: list[Mention], commits: list[Commit], past: ProjectHistory
) -> Iterator[Commit]:
    """Yield the commits that add or remove the definition of a mentioned name or script."""
    names = list(dict.fromkeys(one.key for one in mentions if one.kind is not Kind.PATH))
    del names[_MAX_NAMES:]
    if not names:
        return
    code = {one.id: {c.path for c in one.changes if can_define(c.path)} for one in commits}
    words = (re.findall(r"\w+", name)[-1] for name in names)
    search = ("--pickaxe-regex", f"-S{'|'.join(words)}")
    for commit in reader.read_commits(past.git, [id for id in code if code[id]], *search):
        changes = [change for change in commit.changes if change.path in code[commit.id]]
        before = _defined(names, {c.path: c.old_blob for c in changes if c.old_blob}, past)
        if before != _defined(names, {c.path: c.new_blob for c in changes if c.new_blob}, past):
            yield commit


def _defined(names: list[str], blobs: dict[str, str], past: ProjectHistory) -> set[str]:
    return {
        name
        for path, data in zip(blobs, past.contents(list(blobs.values())), strict=True)
        for name in names
        if data
        and (name.encode() in scripts_in(path, data) if ":" in name else defines(data, name))
    }


def _repeating(step: str, commits: list[Commit]) -> Iterator[Commit]:
    """Yield the commits whose subject has most of its words in common with a clause of the step."""
    clauses = [words for words in map(_stems, _CLAUSE_END.split(step)) if len(words) > 1]
    for commit in commits:
        subject = _stems(_SUBJECT_TAGS.sub("", commit.subject))
        if any(5 * len(subject & words) >= 3 * len(subject | words) for words in clauses):
            yield commit


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM_LETTERS] for word in _WORD.findall(caseless(text))}
