"""Whether the mirror still matches agent memory, here and on the other machines."""

import datetime
import shlex
from collections.abc import Iterator
from pathlib import Path

from vaultkit.audit.finding import finding, run_text
from vaultkit.audit.mirrored_facts import RESTORE, SYNC, FactAudit
from vaultkit.audit.survey import Survey
from vaultkit.context import Context
from vaultkit.memory.mirror import Mirror
from vaultkit.memory.ownership import twin_error
from vaultkit.memory.presence import Presence, diagnosis, locked_source, presence_of, unknown_source
from vaultkit.memory.questions import WAS_THAT_MEANT, missing_question
from vaultkit.memory.record import Record, is_ahead, record_path
from vaultkit.memory.survey import SourceSurvey
from vaultkit.results.audit import Finding, Severity
from vaultkit.text import plural


def find(vault: Survey) -> list[Finding]:
    return findings_in(vault.standing.mirror)


def findings_in(mirror: Mirror) -> list[Finding]:
    """Report on every machine and every source."""
    if not mirror.context.settings.sources:
        return []
    found = list(_machines(mirror))
    # A twin's record describes other memory, so whatever was said of its facts could be wrong.
    for survey in () if mirror.ownership.is_twin else mirror.surveys:
        found += _source(mirror, survey)
    return found


def find_for_project(context: Context, root: Path) -> list[Finding]:
    """Report on the machines and on one project. No other project's memory is read."""
    if not context.settings.sources:
        return []
    mirror = Mirror.read(context)
    place, found = mirror.place_of(root), list(_machines(mirror))
    if place and not mirror.ownership.is_twin:
        found += _source(mirror, mirror.survey(place))
    return found


def is_question(item: Finding) -> bool:
    """Say whether a finding asks about the agent's own missing or damaged files."""
    is_damage = item.code == "memory-damaged" and item.command is not None
    return is_damage or item.message.endswith(WAS_THAT_MEANT)


def _machines(mirror: Mirror) -> Iterator[Finding]:
    records = mirror.records
    if mirror.ownership.is_twin:
        error, path = twin_error(mirror.machine), record_path(mirror.machine)
        yield finding("mirror-silent", path, error.message, error.fix, severity="error")
    for name, record in records.readable.items():
        if not (name == mirror.machine and mirror.ownership.is_twin):
            yield from _silence(mirror, record)
    unread = {name: ("is damaged", f"Run `vaultkit sync` on {name}.") for name in records.damaged}
    unread |= dict.fromkeys(records.too_new, ("has a newer format", "Upgrade vaultkit here."))
    for name, (problem, fix) in unread.items():
        message = f"The record of the machine {name} {problem}, so its last check is unknown."
        yield finding("mirror-silent", record_path(name), message, fix, target=name)


def _silence(mirror: Mirror, record: Record) -> Iterator[Finding]:
    name, today = record.machine, datetime.date.today()
    days = (today - (record.checked or today)).days
    is_here = name == mirror.machine
    if is_ahead(record.checked):
        message = (
            f"The record of the machine {name} is dated {record.checked}, in the future, so a "
            "clock is or was wrong."
        )
        fix = f"Check the date here and on {name}, then run `vaultkit sync` on {name}."
    elif days >= mirror.context.settings.silent_days:
        message = f"The machine {name} has not checked its memory for {plural(days, 'day')}."
        retire = run_text("init", "--retire", name)
        fix = f"Run `vaultkit sync` on {name}. If that machine is gone, run {retire}."
        if is_here:
            fix = "Run `vaultkit sync`."
    else:
        return
    command = SYNC if is_here else None
    yield finding("mirror-silent", record_path(name), message, fix, target=name, command=command)


def _source(mirror: Mirror, survey: SourceSurvey) -> Iterator[Finding]:
    facts, presence = FactAudit(survey, mirror.context), presence_of(mirror, survey)
    if presence is Presence.LOCKED:
        yield finding("mirror-stale", survey.folder, *locked_source(survey))
        return
    yield from facts.conflicts()
    if presence is Presence.MISSING:
        message, fix = diagnosis(survey)
        command = RESTORE if run_text(*RESTORE) in fix else None
        if survey.place.is_home:
            dismiss = run_text("dismiss", "mirror-source-missing", survey.machine)
            fix += f" If this machine rightly has none, run {dismiss}."
        else:
            fix += f" To stop mirroring it here, run {_stop(survey)}."
        yield _missing(survey, message, fix, command=command)
    elif presence is Presence.UNKNOWN:
        yield _missing(survey, *unknown_source(survey), severity="info")
    elif presence is Presence.AWAITED:
        yield from facts.news()
    elif presence is Presence.HERE:
        if survey.doubts:
            yield _missing(survey, *missing_question(survey), severity="warning")
        if survey.own.paths and not survey.place.checkout:
            yield _moved_away(survey)
        yield from facts.findings()


def _moved_away(survey: SourceSurvey) -> Finding:
    return _missing(
        survey,
        f"The project's folder {survey.place.path} is gone, so no agent loads its memory.",
        "If it moved, run `vaultkit init --memory NEW_FOLDER`. If it is gone for good, run "
        f"{_stop(survey)}.",
        severity="warning",
    )


def _stop(survey: SourceSurvey) -> str:
    return f"`vaultkit init --no-memory {shlex.quote(survey.place.source)}`"


def _missing(
    survey: SourceSurvey,
    message: str,
    fix: str,
    *,
    command: tuple[str, ...] | None = None,
    severity: Severity | None = None,
) -> Finding:
    return finding(
        "mirror-source-missing",
        survey.folder,
        message,
        fix,
        target=str(survey.memory.path),
        command=command,
        severity=severity,
    )
