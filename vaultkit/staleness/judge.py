"""Holds notes against a repository. `cached.py` calls this when it has no answer of its own."""

from pathlib import Path

from vaultkit.cache import Cache
from vaultkit.files import home_relative
from vaultkit.gitsync.past import MAX_COMMITS, Past, added_lines
from vaultkit.gitsync.runner import GitError
from vaultkit.memory.index import INDEX_NAME
from vaultkit.staleness.churn import Churn
from vaultkit.staleness.dating import NoteDates, Sightings
from vaultkit.staleness.loaded import LoadedFile
from vaultkit.staleness.lost_names import Progress
from vaultkit.staleness.present import Present
from vaultkit.staleness.prose import NoteProse
from vaultkit.staleness.references import DatedNote, Loss, References
from vaultkit.staleness.review import review
from vaultkit.staleness.status import Statuses
from vaultkit.staleness.verdict import Verdict, Verdicts, iso_day


def judge(
    project: Path,
    past: Past | None,
    files: list[LoadedFile],
    mirror: Path | None,
    progress: Progress | None,
) -> Verdicts:
    """Give a verdict for every stale mention, so that `fix` can find each of them.

    Without a repository, or before its first commit, facts can only be raised for review.
    """
    if past and past.head:
        past.start_reading_commits()
    notes = dated_notes(project, past, files, mirror)
    name = home_relative(project)
    if past is None or past.head is None:
        reviews = review([(note, []) for note in notes if _is_fact(note)], None)
        gaps = (f"{name} was not checked against its code: it has no commit.",) if past else ()
        return Verdicts(tuple(reviews), gaps)
    not_checked = []
    present = Present(past)
    references = References(past, present, progress)
    try:
        lost_names = references.lost_names(notes)
    except GitError as error:
        lost_names = {}
        not_checked.append(f"Symbols and scripts were not checked in {name}: {error}.")
    losses = references.without_ignored([references.losses(note, lost_names) for note in notes])
    statuses = Statuses(past)
    found: list[Verdict] = []
    unproved: list[tuple[DatedNote, list[Loss]]] = []
    for note, own in zip(notes, losses, strict=True):
        proved = references.verdicts(note, own)
        proved += statuses.find(note)
        found += dict.fromkeys(proved)
        if not proved and _is_fact(note):
            unproved.append((note, own))
    found += review(unproved, Churn(past, present))
    return Verdicts(tuple(found), (*_gaps_in_history(name, past, notes), *not_checked))


def dated_notes(
    project: Path, past: Past | None, files: list[LoadedFile], mirror: Path | None
) -> list[DatedNote]:
    """Date the lines of each file, and remember those dates for when the file has been edited."""
    mirrored = Sightings()
    if mirror and any(file.is_memory for file in files):
        mirrored = Sightings(added_lines(mirror, ["."]))
    tracked = Sightings()
    if past:
        real_paths = (file.path.resolve() for file in files)
        inside = [
            path.relative_to(past.top) for path in real_paths if path.is_relative_to(past.top)
        ]
        tracked = Sightings(added_lines(past.top, [path.as_posix() for path in inside]))
    cache = Cache(project, "line-dates")
    notes = []
    for file in files:
        prose = NoteProse(file)
        histories = []
        if file.is_memory:
            histories.append(mirrored)
        if past and file.path.resolve().is_relative_to(past.top):
            histories.append(tracked)
        seen_before = cache.find(str(file.path)) or ()
        notes.append(DatedNote(prose, NoteDates(prose, histories, seen_before)))
    cache.keep_only({path for path in cache.contents() if Path(path).exists()})
    for note in notes:
        cache.put(str(note.prose.file.path), note.dates.to_remember())
    cache.save()
    return notes


def _is_fact(note: DatedNote) -> bool:
    file = note.prose.file
    return file.is_memory and file.path.name != INDEX_NAME and not note.prose.is_a_record


def _gaps_in_history(name: str, past: Past, notes: list[DatedNote]) -> list[str]:
    if past.is_shallow:
        return [
            f"{name} is a shallow clone, so what went before its oldest commit was not checked. "
            "Run `git fetch --unshallow` there; in GitHub Actions, set `fetch-depth: 0`."
        ]
    if len(past.commits) == MAX_COMMITS:
        oldest = past.commits[-1].time
        if any(note.dates.written(line) < oldest for note in notes for line in note.prose.lines):
            return [
                f"Only the newest {MAX_COMMITS:,} commits of {name} were read, so what went "
                f"before {iso_day(oldest)} was not checked."
            ]
    return []
