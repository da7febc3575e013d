"""Notes that a session replaced, and that still say what they said."""

import datetime
import shlex
from collections.abc import Callable, Iterator

from vaultkit.audit.finding import Finding, finding
from vaultkit.audit.survey import Survey
from vaultkit.gitsync import history
from vaultkit.gitsync.repo import Repo
from vaultkit.notes.names import date_in
from vaultkit.text import plural

CODES = frozenset({"superseded"})
# Files written this close together were copied together, which is no edit.
_COPY_SECONDS = 2
# Given a note and the session that supersedes it.
HasChanged = Callable[[str, str], bool]


def find(survey: Survey) -> list[Finding]:
    pairs = list(dict.fromkeys(_pairs(survey)))
    if not pairs:
        return []
    has_changed = _by_git(survey, survey.repo, pairs) if survey.repo else _by_clock(survey)
    return [_finding(survey, *pair) for pair in pairs if not has_changed(*pair)]


def _pairs(survey: Survey) -> Iterator[tuple[str, str]]:
    for session in survey.sessions:
        for target in survey.index.notes[session].supersedes:
            path = survey.index.resolver.resolve(target, session) or survey.fact_named(target)
            if path and path in survey.audited and _claims_the_present(survey, path):
                yield path, session


def _claims_the_present(survey: Survey, path: str) -> bool:
    """A session, or any note named for a day, claims only that day."""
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
    when = f" {plural(max((datetime.date.today() - day).days, 0), 'day')} ago" if day else ""
    prune = shlex.join(("vaultkit", "prune", path, "--reason", f"Superseded by {session}"))
    is_index = path in survey.context.settings.indexes
    return finding(
        "superseded",
        path,
        f"{session} superseded this note{when}, and it has not changed since.",
        "Correct the note." if is_index else f"Correct the note, or archive it: `{prune}`.",
        line=1,
        target=session,
    )
