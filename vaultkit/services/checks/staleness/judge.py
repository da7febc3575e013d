"""Runs the three rules that check notes against a repository. `RepoCheck` caches the result."""

from pathlib import Path

from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.core.base.files import home_relative
from vaultkit.core.git.project_history import MAX_COMMITS, ProjectHistory
from vaultkit.core.git.runner import GitError
from vaultkit.core.index.link_index import Progress
from vaultkit.services.checks.loaded import LoadedFile
from vaultkit.services.checks.staleness.dating import DatedNote, dated_notes
from vaultkit.services.checks.staleness.findings import RepoFinding, RepoFindings, iso_day
from vaultkit.services.checks.staleness.references import LostReference, References
from vaultkit.services.checks.staleness.review import Churn, review
from vaultkit.services.checks.staleness.status import Statuses


def judge(
    project: Path,
    past: ProjectHistory | None,
    files: list[LoadedFile],
    mirror: Path | None,
    progress: Progress | None,
) -> RepoFindings:
    """Give a finding for every stale mention, so that `fix` can find each of them.

    Without a repository, or before its first commit, facts can only be raised for review.
    """
    if past and past.head:
        past.start_reading_commits()
    notes = dated_notes(project, past, files, mirror)
    name = home_relative(project)
    if past is None or past.head is None:
        reviews = review([(note, []) for note in notes if _is_fact(note)], None)
        gaps = (f"{name} was not checked against its code: it has no commit.",) if past else ()
        return RepoFindings(tuple(reviews), gaps)
    not_checked = []
    references = References(past, progress)
    try:
        lost_names = references.lost_names(notes)
    except GitError as error:
        lost_names = {}
        not_checked.append(f"Symbols and scripts were not checked in {name}: {error}.")
    losses = references.without_ignored([references.losses(note, lost_names) for note in notes])
    statuses = Statuses(past)
    found: list[RepoFinding] = []
    unproved: list[tuple[DatedNote, list[LostReference]]] = []
    for note, own in zip(notes, losses, strict=True):
        proved = references.findings(note, own)
        proved += statuses.find(note)
        found += dict.fromkeys(proved)
        if not proved and _is_fact(note):
            unproved.append((note, own))
    found += review(unproved, Churn(past))
    return RepoFindings(tuple(found), (*_gaps_in_history(name, past, notes), *not_checked))


def _is_fact(note: DatedNote) -> bool:
    file = note.file
    return file.is_memory and file.path.name != INDEX_NAME and not note.prose.is_a_record


def _gaps_in_history(name: str, past: ProjectHistory, notes: list[DatedNote]) -> list[str]:
    if past.is_shallow:
        return [
            f"{name} is a shallow clone, so what went before its oldest commit was not checked. "
            "Run `git fetch --unshallow` there; in GitHub Actions, set `fetch-depth: 0`."
        ]
    if len(past.commits) == MAX_COMMITS:
        oldest = past.commits[-1].time
        if any(note.written(line) < oldest for note in notes for line in note.prose.lines):
            return [
                f"Only the newest {MAX_COMMITS:,} commits of {name} were read, so what went "
                f"before {iso_day(oldest)} was not checked."
            ]
    return []
