"""Brings the mirror up to date with this machine's agent memory, in a draft."""

import datetime
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from vaultkit.errors import VaultkitError
from vaultkit.gitsync.draft import digest
from vaultkit.memory import machines, moves
from vaultkit.memory.archive import archive
from vaultkit.memory.backups import note_times
from vaultkit.memory.copying import Copying, Report
from vaultkit.memory.folder import MemoryFolder
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.migration import convert_recorded_deletions
from vaultkit.memory.mirror import Mirror, save_bases_when_landed
from vaultkit.memory.ownership import backup_warning, stamp
from vaultkit.memory.places import Place, note_place
from vaultkit.memory.presence import Presence, diagnosis, locked_source, presence_of, unknown_source
from vaultkit.memory.profiles import accept_profile
from vaultkit.memory.publishing import secret_in
from vaultkit.memory.questions import questions_about
from vaultkit.memory.record import Record, SourceRecord, as_day, is_ahead, record_path
from vaultkit.memory.replaced import keep_locally
from vaultkit.memory.survey import SourceSurvey
from vaultkit.projects.project import Project


@dataclass
class Refreshed(Report):
    """`absences` tells of memory that is wiped or missing, which a restore may yet mend."""

    absences: Report = field(default_factory=Report)
    questions: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)  # by the agent, as the mirror's paths


def refresh(mirror: Mirror) -> Refreshed:
    """Copy each source's changes into the draft, and write this machine's record."""
    result = Refreshed()
    with result.attempt("The mirror was not fully refreshed."):
        record = mirror.own_record()
        if mirror.ownership.is_overwriting and mirror.ownership.stored:
            result.warnings.append(backup_warning(mirror.machine))
        machines.move_renamed_record(mirror)
        for place in mirror.places:
            _prepare(mirror, place, result)
        for survey in mirror.surveys:
            _refresh_source(mirror, survey, result)
        result.warnings += (
            f"{path} is damaged or from a newer vaultkit, so its pruned fact may come back. "
            "Restore it from git, upgrade, or delete it."
            for path in mirror.tombstones.unreadable
        )
        _store_record(mirror, record, result)
        surveyed = (
            s.place.key for s in mirror.surveys if (s.base.facts or s.base.folder) and not s.locked
        )
        save_bases_when_landed(mirror, surveyed)
    return result


def _store_record(mirror: Mirror, record: Record, report: Report) -> None:
    """Write this machine's record to the draft. One that has no source left is removed."""
    draft, path = mirror.draft, record_path(record.machine)
    working = draft.working(path)
    if not record.sources:
        if mirror.ownership.stored and mirror.ownership.stored.sources:
            draft.write(path, None, replaces=working)
        return
    if record.machine in mirror.records.damaged:
        archive(draft, mirror.context.settings, path, draft.read(path) or b"", "Damaged.")
        report.warnings.append(f"{path} was damaged. It was archived, and a new one begun.")
    stamp(mirror.ownership, mirror.ledger)
    data = record.to_bytes()
    if record != mirror.ownership.stored or digest(working or b"") != digest(data):
        draft.write(path, data, replaces=working)


def _prepare(mirror: Mirror, place: Place, result: Refreshed) -> None:
    """Do what must be done before a source is surveyed, if it was stopped, merged or moved."""
    if place.is_waiting:
        return
    if place.is_excluded:
        _stop(mirror, place)
    elif place.merged_into:
        with result.attempt(f"{place.source} was not merged into {place.merged_into.source}."):
            result.warnings += moves.merge_sources(mirror, place, place.merged_into)
    elif not _is_old_path_in_use(mirror, place):
        # The agent may have written in a moved project's old memory since the last sync.
        left_behind = mirror.former_memory(place)
        if left_behind and left_behind.problem is None and _was_accepted(mirror, place):
            copying = Copying(mirror.survey_of(place, left_behind), result)
            copying.run()
            result.deleted += copying.deleted


def _was_accepted(mirror: Mirror, place: Place) -> bool:
    """Ask this machine's own files, since anyone who can push can put a path in the record."""
    root = place.recorded_root(mirror.ownership.record.sources.get(place.key, SourceRecord()))
    was_seen = bool(mirror.base_of(place).times)
    return was_seen or mirror.context.accepts(Project.at(root))


def _is_old_path_in_use(mirror: Mirror, place: Place) -> bool:
    """Say whether the project's recorded folder exists. Its memory is then a live project's."""
    own = mirror.ownership.record.sources.get(place.key, SourceRecord())
    return place.failure is not None or place.recorded_root(own).exists()


def _stop(mirror: Mirror, place: Place) -> None:
    """Take a source's claims out of the record. Its base stays, in case it is accepted again."""
    sources = mirror.ownership.record.sources
    own = sources.pop(place.key, SourceRecord())
    if own.released or own.overruled or own.remotes:
        sources[place.key] = SourceRecord(
            released=own.released,
            retracted=own.retracted,
            overruled=own.overruled,
            remotes=own.remotes,
        )


def _refresh_source(mirror: Mirror, survey: SourceSurvey, result: Refreshed) -> None:
    presence = presence_of(mirror, survey)
    if presence is Presence.MISSING:
        result.absences.fail(" ".join(diagnosis(survey)))
    elif presence is Presence.LOCKED:
        result.fail(" ".join(locked_source(survey)))
    elif presence is Presence.UNKNOWN:
        result.absences.warnings.append(" ".join(unknown_source(survey)))
    elif presence is Presence.AWAITED and survey.place.key in mirror.ownership.record.sources:
        _note_place(mirror, survey)
    elif presence is Presence.HERE:
        _copy_source(mirror, survey, result)


def _copy_source(mirror: Mirror, survey: SourceSurvey, result: Refreshed) -> None:
    place, own, stored = survey.place, survey.own, mirror.ownership.stored
    before = stored.sources.get(place.key) if stored else None
    files_written = len(mirror.draft.files)
    if not (own.checked or mirror.context.consent.accepts(place.project)):  # a later project
        mirror.ledger.unannounced.append(place.project.path)
    with result.attempt(f"A deletion in {survey.folder} was not recorded."):
        convert_recorded_deletions(survey)
    with result.attempt(f"A rename in {survey.folder} was not followed."):
        result.warnings += moves.follow_renames(survey)
    copying = Copying(survey, result)
    copying.run()
    result.deleted += copying.deleted
    if INDEX_NAME in survey.held_back:
        mirror.draft.when_landed.append(partial(_keep_until_answered, survey))
    result.questions += map(str, questions_about(survey))
    survey.base.folder = str(survey.memory.path)
    note_times(survey)
    survey.base.report_in(own)
    _note_place(mirror, survey)
    accept_profile(mirror.ledger)
    if before is None or not own.newest or _holdings(own) != _holdings(before):
        own.newest = max((times[0] for times in survey.base.times.values()), default=0)
    own.checked = str(datetime.date.today())
    if len(mirror.draft.files) > files_written or not own.changed or is_ahead(as_day(own.changed)):
        own.changed = own.checked
    mirror.ownership.record.sources[place.key] = own


def _keep_until_answered(survey: SourceSurvey) -> None:
    """Copy to the state folder what a question keeps from the mirror, against another wipe."""
    for name, data in survey.memory.files.items():
        if not secret_in(survey, name, data):
            with suppress(VaultkitError):  # the agent's own file is still there
                keep_locally(MemoryFolder(survey.memory.path, {name: data}), name, dry_run=False)


def _note_place(mirror: Mirror, survey: SourceSurvey) -> None:
    if checkout := note_place(survey.place, survey.own, mirror.ledger):
        mirror.seen.append(checkout)


def _holdings(own: SourceRecord) -> SourceRecord:
    return replace(own, checked="", changed="", newest=0)
