"""What a brief says about this project's memory that should not be trusted, in a few lines."""

import time
from pathlib import Path

from vaultkit.content.handoffs.drive import Drive
from vaultkit.content.handoffs.fields import plain_text
from vaultkit.content.memory.index import INDEX_NAME, entries
from vaultkit.core.base.results.checks import Finding
from vaultkit.core.base.text import one_line, some
from vaultkit.core.context import Context
from vaultkit.services.checks.finding import rules_in
from vaultkit.services.checks.rules.mirror import is_question
from vaultkit.services.checks.runner import run
from vaultkit.services.checks.scope import Scope
from vaultkit.services.checks.standing import ProjectMemory, StandingNote, StandingNotes
from vaultkit.services.checks.survey import Survey
from vaultkit.services.saving.background import last_failure
from vaultkit.services.views.brief.briefing import Briefing
from vaultkit.services.views.brief.history import History

_SECONDS = 4.0
_MAX_LINES = 6
_MAX_LINE = 300
_MAX_FACTS = 400


def add_stale_memory(
    context: Context, history: History, brief: Briefing, standing: dict[str, str]
) -> None:
    """Warn of this project's memory, and of the `standing` notes that the brief quotes."""
    codes = {code for code, rule in rules_in("project").items() if rule.severity != "info"}
    if not history.has_superseding_session:
        codes.remove("superseded")  # which would read every note of the vault
    result = run(_scope(context, history, standing), codes, time.monotonic() + _SECONDS)
    findings = [*result, *_expired_in_repository(context, history.folder)]
    brief.warnings += (brief.masker.line(gap, _MAX_LINE) for gap in result.warnings)
    if failure := last_failure(context):
        line = brief.masker.line(failure, _MAX_LINE)
        is_cut = len(one_line(failure)) > _MAX_LINE  # the fix is at the end
        brief.warnings.append(f"{line} `vaultkit status` has the rest." if is_cut else line)
    # `memory_news` puts the questions in full.
    urgent = [item for item in findings if item.severity != "info" and not is_question(item)]
    brief.warnings += _summary(brief, urgent)
    expired = (item for item in urgent if item.code == "expired")
    brief.expired += (f"{item.path} {item.message.removeprefix('It ')}" for item in expired)


def _scope(context: Context, history: History, quoted: dict[str, str]) -> Scope:
    folder = history.audited_folder
    # A project that is not on this machine has no files to check.
    notes = StandingNotes(context, folder) if folder else StandingNotes(context, files=())
    notes.mirror = history.mirror
    scope = Scope("project", notes, Survey(context), is_brief=True)
    if history.catalog:
        root = history.catalog.drive.root
        scope.quoted = [StandingNote(notes.label(root / path), quoted[path]) for path in quoted]
    return scope


def _summary(brief: Briefing, found: list[Finding]) -> list[str]:
    """Return a line for each code, with its first finding and the names of the other notes."""
    by_code: dict[str, list[Finding]] = {}
    for item in found:
        by_code.setdefault(item.code, []).append(item)
    lines = []
    for code, (first, *others) in list(by_code.items())[:_MAX_LINES]:
        where = f"{first.path}: " if first.path and first.path not in first.message else ""
        line = f"Stale memory, {code}: {brief.masker.line(where + first.message, _MAX_LINE)}"
        if others:
            line += f" (+{len(others):,})"
        paths = dict.fromkeys(item.path for item in others if item.path != first.path)
        if names := [Path(path).name for path in paths if path]:
            line += f" Also in {some(names)}."
        lines.append(line)
    if more := list(by_code)[_MAX_LINES:]:
        lines[-1] += f" Also found: {', '.join(more)}."
    if lines:
        lines[-1] += " `vaultkit check --repo .` and `vaultkit check` give the fixes."
    return lines


def _expired_in_repository(context: Context, folder: Path | None) -> tuple[Finding, ...]:
    """Run the `expired` rule on the facts that a repository's own `MEMORY.md` lists.

    They are not agent memory, so the project's scope leaves them out and no other rule applies.
    """
    if folder is None:
        return ()
    drive = Drive(folder)
    index = plain_text(drive.read_many([INDEX_NAME]).get(INDEX_NAME, b""))
    targets = [entry.target for entry in entries(index)[:_MAX_FACTS]]
    paths = dict.fromkeys(t if t.lower().endswith(".md") else f"{t}.md" for t in targets)
    texts = {path: plain_text(data) for path, data in drive.read_many(paths).items()}
    notes = StandingNotes(context, files=())
    notes.memories = [ProjectMemory(folder, folder, texts, None, None, {})]
    return run(Scope("notes", notes, None), {"expired"}).findings
