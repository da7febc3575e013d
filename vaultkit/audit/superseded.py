"""Notes that a session replaced, and that still say what they said."""

import datetime
from collections.abc import Callable

from vaultkit.audit.finding import finding, run_text
from vaultkit.audit.survey import Survey
from vaultkit.gitsync import history
from vaultkit.gitsync.repo import Repo
from vaultkit.notes.names import date_in
from vaultkit.results.audit import Finding
from vaultkit.text import days_ago

# Files written this close together were copied together, which is no edit.
_COPY_SECONDS = 2
# Says whether a note has changed since the session that supersedes it.
HasChanged = Callable[[str, str], bool]


def find(survey: Survey) -> list[Finding]:
    is_session = survey.context.settings.is_session
    pairs = [(old, new) for old, new in _pairs(survey) if is_session(new) and old in survey.audited]
    return [_finding(survey, *pair) for pair in _uncorrected(survey, pairs)]


def replaced_notes(survey: Survey) -> dict[str, str]:
    """Return each outdated note with what replaced it. A corrected note is current again."""
    pairs = _pairs(survey)
    past = [pair for pair in pairs if not _claims_the_present(survey, pair[0])]
    return dict(past + (survey.attempt("git", lambda: _uncorrected(survey, pairs)) or []))


def _uncorrected(survey: Survey, pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    pairs = [pair for pair in pairs if _claims_the_present(survey, pair[0])]
    if not pairs:
        return []
    has_changed = _by_git(survey, survey.repo, pairs) if survey.repo else _by_clock(survey)
    return [pair for pair in pairs if not has_changed(*pair)]


def _pairs(survey: Survey) -> list[tuple[str, str]]:
    index, found = survey.index, []
    for source, note in index.notes.items():
        for target in note.supersedes:
            path = index.resolver.resolve(target, source) or survey.fact_named(target)
            if path in index.notes and path != source and not survey.scope.is_quiet(source):
                found.append((path, source))
    return list(dict.fromkeys(found))


def _claims_the_present(survey: Survey, path: str) -> bool:
    """Say whether a note speaks of now. A session or a note named for a day does not."""
    is_dated = survey.context.settings.is_session(path) or date_in(path.rpartition("/")[2])
    return survey.in_mirror(path) or not is_dated


def _by_git(survey: Survey, repo: Repo, pairs: list[tuple[str, str]]) -> HasChanged:
    names = {path: [path] for pair in pairs for path in pair}
    for old, new in survey.renames.items():
        names.get(new, []).append(old)
    touches = history.touches(repo, (name for alike in names.values() for name in alike))
    edited = history.edited_since_commit(repo)

    def has_changed(path: str, session: str) -> bool:
        day = survey.index.notes[session].date or datetime.date.max
        arrived = max((t.age for name in names[session] for t in touches.get(name, ())), default=-1)
        return path in edited or any(
            touch.is_edit and (touch.age <= arrived or touch.day > day)
            for name in names[path]
            for touch in touches.get(name, ())
        )

    return has_changed


def _by_clock(survey: Survey) -> HasChanged:
    def has_changed(path: str, session: str) -> bool:
        try:
            changed, written = ((survey.context.root / p).stat().st_mtime for p in (path, session))
        except OSError:
            return True
        day = survey.index.notes[session].date or datetime.date.max
        is_later = changed > written or datetime.date.fromtimestamp(changed) > day
        return is_later and abs(changed - written) > _COPY_SECONDS

    return has_changed


def _finding(survey: Survey, path: str, session: str) -> Finding:
    day = survey.index.notes[session].date
    when = f" {days_ago(day)}" if day else ""
    prune = run_text("prune", path, "--reason", f"Superseded by {session}")
    is_index = path in survey.context.settings.indexes
    return finding(
        "superseded",
        path,
        f"{session} superseded this note{when}, and it has not changed since.",
        "Correct the note." if is_index else f"Correct the note, or archive it: {prune}.",
        line=1,
        target=session,
    )
