"""What a brief says of agent memory: its index, stale facts, questions and recent changes."""

import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from vaultkit.content.handoffs.drive import READ_SECONDS, Drive, DriveError
from vaultkit.content.handoffs.fields import plain_text
from vaultkit.content.memory.accidents import questions_about
from vaultkit.content.memory.claude.locate import memory_folder
from vaultkit.content.memory.index import INDEX_NAME, entries
from vaultkit.content.memory.ledger import tell_changes
from vaultkit.content.memory.mirror import Mirror
from vaultkit.content.memory.places import Place
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import explain, within
from vaultkit.core.base.results.checks import Finding
from vaultkit.core.base.text import one_line, some
from vaultkit.core.context import Context
from vaultkit.core.git.runner import GitError
from vaultkit.services import checks
from vaultkit.services.checks.doubts import DUE, changed_passages
from vaultkit.services.checks.finding import codes_about_words, codes_of, rules_in
from vaultkit.services.checks.rules.mirror import is_question
from vaultkit.services.checks.scope import CheckScope
from vaultkit.services.checks.standing import MemoryTexts, StandingNote, StandingNotes
from vaultkit.services.checks.survey import VaultSurvey
from vaultkit.services.saving.background import last_failure
from vaultkit.services.views.brief.briefing import Briefing, dated_source, quoted
from vaultkit.services.views.brief.budget import Rank
from vaultkit.services.views.brief.history import WorkHistory

_QUESTION_SECONDS = 2.0

_CHECK_SECONDS = 4.0
_MAX_LINES = 6
_MAX_LINE = 300
_MAX_FACTS = 400
_MAX_CLAIMS = 4
_BUDGET_PER_CLAIM = 2_000
_MAX_WORDS = 160


def add_memory_index(brief: Briefing, project: Path) -> bool:
    """Quote the index, or else the facts' names, for an agent that does not load them by itself.

    Return whether there is any memory.
    """
    try:
        drive = Drive(within(READ_SECONDS, partial(memory_folder, project)))
        names = sorted(drive.notes())
        index = plain_text(drive.read(INDEX_NAME) or b"").strip()
        source = dated_source(drive, INDEX_NAME, None, None)
    except OSError as error:
        brief.warnings.append(str(explain(error, "this project's agent memory")))
        return False
    except DriveError as error:
        brief.warnings.append(str(error))
        return False
    listing = index or "\n".join(f"- {name}" for name in names if name != INDEX_NAME)
    if listing:
        advice = "Each linked file is in that folder: open it to read the fact."
        text = f"{advice}\n{quoted(brief.masked(listing))}"
        brief.add(f"Agent memory in {drive.root}", source, text, Rank.QUESTIONS)
    return bool(listing)


def memory_news(mirror: Mirror, folder: Path | None, is_read: bool) -> list[str]:
    """Return the questions about, and changes to, this project's and the home folder's memory."""
    with suppress(OSError, VaultkitError, GitError):  # the brief's checks report these
        if folder and mirror.context.settings.sources and not mirror.ownership.is_twin:
            own = mirror.place_of(folder)
            places = [p for p in mirror.places if p is own or (p.is_home and not p.is_stopped)]
            questions = within(_QUESTION_SECONDS, lambda: _questions(mirror, places))
            sources = [place.key for place in places]
            return questions + tell_changes(mirror.context, mirror.ledger, sources, is_read)
    return []


def _questions(mirror: Mirror, places: list[Place]) -> list[str]:
    found = (question for place in places for question in questions_about(mirror.survey(place)))
    return [f"Ask the user: {question}" for question in found]


def add_stale_memory(
    context: Context, history: WorkHistory, brief: Briefing, standing: dict[str, str]
) -> None:
    """Warn of this project's memory, and of the `standing` notes that the brief quotes."""
    codes = {code for code, rule in rules_in("project").items() if rule.severity != "info"}
    if not history.has_superseding_session:
        codes.remove("superseded")  # which would read every note of the vault
    scope = _scope(context, history, standing)
    result = checks.run(scope, codes, time.monotonic() + _CHECK_SECONDS)
    findings = [*result, *changed_passages(scope), *_expired_in_repository(context, history.folder)]
    brief.warnings += (brief.masker.line(gap, _MAX_LINE) for gap in result.warnings)
    if failure := last_failure(context):
        line = brief.masker.line(failure, _MAX_LINE)
        is_cut = len(one_line(failure)) > _MAX_LINE  # the fix is at the end
        brief.warnings.append(f"{line} `vaultkit status` has the rest." if is_cut else line)
    # `memory_news` already gives the questions in full.
    urgent = [item for item in findings if item.severity != "info" and not is_question(item)]
    by_kind: dict[str, list[Finding]] = {}
    for item in urgent:
        by_kind.setdefault(DUE if item.code == "evidence-changed" else item.code, []).append(item)
    reviewed = _false_lines(brief, by_kind.pop("false-claim", []))
    if due := by_kind.pop(DUE, []):
        reviewed.append(f"{_line(brief, 'Memory due', due)} `vaultkit review --repo .` lists it.")
    brief.warnings[:0] = reviewed
    brief.warnings += _summary(brief, by_kind, _MAX_LINES - len(reviewed))
    expired = (item for item in urgent if item.code == "expired")
    brief.expired += (f"{item.path} {item.message.removeprefix('It ')}" for item in expired)


def _scope(context: Context, history: WorkHistory, quoted: dict[str, str]) -> CheckScope:
    folder = history.audited_folder
    # A project that is not on this machine has no files to check.
    notes = StandingNotes(context, folder, files=None if folder else (), as_loaded=True)
    notes.mirror = history.mirror
    scope = CheckScope("project", notes, VaultSurvey(context), is_brief=True)
    if history.catalog:
        root = history.catalog.drive.root
        scope.quoted = [StandingNote(notes.label(root / path), quoted[path]) for path in quoted]
    return scope


def _false_lines(brief: Briefing, found: list[Finding]) -> list[str]:
    """Give false claims a line each, with the correction, as far as the budget allows."""
    lines = []
    for item in found[: min(max(brief.budget // _BUDGET_PER_CLAIM, 1), _MAX_CLAIMS)]:
        words, correction = (
            brief.masker.line(text or "", _MAX_WORDS) for text in (item.target, item.replacement)
        )
        line = f"False memory: {item.path}:{item.line}: “{words}” is false."
        lines.append(f"{line} The correction is “{correction}”." if correction else line)
    if rest := found[len(lines) :]:
        lines[-1] += _others(found[len(lines) - 1], rest)
    if lines:
        lines[-1] += " `vaultkit check --repo .` gives each proof and fix."
    return lines


def _summary(brief: Briefing, by_code: dict[str, list[Finding]], most: int) -> list[str]:
    """Return a line for each of the first codes, and name the other codes."""
    codes = list(by_code)
    stale = codes_about_words() | codes_of("outdated") | codes_of("reviewed")
    lines = [
        _line(brief, f"{'Stale memory' if code in stale else 'Memory'}, {code}", by_code[code])
        for code in codes[:most]
    ]
    if more := codes[most:]:
        lines[-1] += f" Also found: {', '.join(more)}."
    if lines:
        lines[-1] += " `vaultkit check --repo .` and `vaultkit check` give the fixes."
    return lines


def _line(brief: Briefing, label: str, found: list[Finding]) -> str:
    first, *others = found
    where = f"{first.path}: " if first.path and first.path not in first.message else ""
    return f"{label}: {brief.masker.line(where + first.message, _MAX_LINE)}{_others(first, others)}"


def _others(shown: Finding, others: list[Finding]) -> str:
    """Count the findings that are not shown, and name their notes."""
    paths = dict.fromkeys(item.path for item in others if item.path != shown.path)
    names = [Path(path).name for path in paths if path]
    count = f" (+{len(others):,})" if others else ""
    return f"{count} Also in {some(names)}." if names else count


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
    notes.memories = [MemoryTexts(folder, folder, texts, None, None, {})]
    return checks.run(CheckScope("notes", notes, None), {"expired"}).findings
