"""Notes that a session replaced, and that still say what they said."""

import datetime
from collections.abc import Callable, Iterator

from vaultkit.content.memory.fact import names_of
from vaultkit.core.base.dates import written_date
from vaultkit.core.base.files import read_note
from vaultkit.core.base.results.checks import Finding
from vaultkit.core.base.text import days_ago, decode
from vaultkit.core.git import history
from vaultkit.core.git.repo import Repo
from vaultkit.core.notes.names import stem_of
from vaultkit.core.notes.properties import properties_of
from vaultkit.core.projects.addresses import name_key
from vaultkit.core.projects.project import Project
from vaultkit.services.checks.finding import Rule, check, finding, run_text
from vaultkit.services.checks.scope import Scope
from vaultkit.services.checks.staleness.loaded import read_texts
from vaultkit.services.checks.standing import ProjectMemory
from vaultkit.services.checks.survey import Survey

# Files written this close together were copied together, which is no edit.
_COPY_SECONDS = 2
# Says whether a note has changed since the session that supersedes it.
HasChanged = Callable[[str, str], bool]


@check(
    Rule("superseded", "warning", "Notes that a later one replaced", "notes", 40, needs_vault=True)
)
def superseded(scope: Scope) -> Iterator[Finding]:
    survey = scope.survey
    if scope.kind == "notes" and not _may_be_named(scope):
        return
    pairs = [
        (old, new)
        for old, new in _pairs(survey)
        if survey.context.settings.is_session(new) and old in survey.audited and _covers(scope, old)
    ]
    yield from (_finding(survey, *pair) for pair in _uncorrected(survey, pairs))
    for memory, name in scope.standing.named_facts.values():
        if name in memory.loaded and name not in memory.mirrored:
            yield from _in_agent_memory(scope, memory, name)


def replaced_notes(survey: Survey) -> dict[str, str]:
    """Return each outdated note with what replaced it. A corrected note is current again."""
    pairs = _pairs(survey)
    past = [pair for pair in pairs if not _claims_the_present(survey, pair[0])]
    return dict(past + (survey.attempt("git", lambda: _uncorrected(survey, pairs)) or []))


def _may_be_named(scope: Scope) -> bool:
    """Search the sessions for the facts' names, so that a hook need not index the vault."""
    names = {name for fact in scope.standing.named_facts.values() for name in _names(*fact)}
    context = scope.survey.context
    sessions = read_texts((context.root / context.settings.sessions).rglob("*.md"))
    texts = [text.casefold() for text in sessions.values() if "supersedes" in text]
    return any(name in text for text in texts for name in names)


def _names(memory: ProjectMemory, name: str) -> set[str]:
    return {stem_of(each).casefold() for each in names_of(name, memory.texts[name].encode())}


def _covers(scope: Scope, path: str) -> bool:
    """Say whether a note of the vault is in the scope. A project has all but the others' facts."""
    if scope.kind == "vault" or scope.standing.fact_at(path):
        return True
    return scope.kind == "project" and not scope.standing.place_holding(path)


def _in_agent_memory(scope: Scope, memory: ProjectMemory, name: str) -> Iterator[Finding]:
    """Report a fact that has no copy in the vault, by its file's time and its session's project."""
    survey, path = scope.survey, scope.standing.label_of(memory, name)
    names = _names(memory, name)
    for session in filter(survey.context.settings.is_session, survey.index.notes):
        note, file = survey.index.notes[session], survey.context.root / session
        if names.isdisjoint(stem_of(each).casefold() for each in note.supersedes):
            continue
        project = str(properties_of(decode(read_note(file))).get("project", ""))
        changed = scope.standing.file_at(path).stat().st_mtime
        is_older = changed < file.stat().st_mtime
        is_older &= datetime.date.fromtimestamp(changed) <= (note.date or datetime.date.max)
        if is_older and name_key(project) in Project.at(memory.project).names:
            yield _finding(survey, path, session)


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
    is_dated = survey.context.settings.is_session(path) or written_date(path.rpartition("/")[2])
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
