"""Converts what releases up to 0.2.0 stored: their ledger, and the deletions in their records."""

import datetime
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vaultkit.content.memory.claude.locate import memory_folder
from vaultkit.content.memory.claude.settings import expand
from vaultkit.content.memory.comparing import say_the_same
from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.ledger import Base
from vaultkit.content.memory.places import ALL_SOURCES
from vaultkit.content.memory.pruning import delete_fact
from vaultkit.content.memory.record import SourceRecord, parse_record
from vaultkit.content.memory.survey import SourceSurvey
from vaultkit.content.memory.tombstones import Tombstone
from vaultkit.core.base.files import home_relative
from vaultkit.core.git.draft import digest


def upgraded_ledger(old: dict[str, Any]) -> dict[str, Any]:
    """Make bases from a ledger of format 1, which kept a record and corrections to it."""
    record = parse_record("", old.get("record", "").encode())
    sources = record.sources if record else {}
    bases = {key: Base(facts=claims) for key, claims in old.get("paused", {}).items()}
    for key, own in sources.items():
        if record and own.checked:
            bases[key] = _base(old, key, own, record.stamp)
    # Its times are in the order in which the folders were first mirrored.
    folders = (Path(folder) for folder in old.get("times", {}))
    profile = next((f.parents[2] for f in folders if f.match("projects/*/memory")), None)
    return old | {
        "bases": {key: base.stored() for key, base in bases.items()},
        "profiles": {ALL_SOURCES: home_relative(profile)} if profile else {},
    }


def count_recorded_deletions(survey: SourceSurvey) -> None:
    """Give the survey a tombstone, in memory, for each deletion that only a record holds."""
    for machine, name, day in _standing_deletions(survey):
        hashes = [survey.copy_hash(name) or "", *survey.versions_behind(name)]
        survey.tombstones[f"{machine}:{name}"] = Tombstone(
            survey.place.key, name, hashes, day, archived="", by=machine
        )
    survey.tombstones_changed()


def convert_recorded_deletions(survey: SourceSurvey) -> None:
    """Store those tombstones, and mark the records' deletions as dealt with."""
    for key, tombstone in list(survey.tombstones.items()):
        if not tombstone.archived:
            del survey.tombstones[key]
            survey.tombstones_changed()
            if tombstone.name in survey.on_disk:
                delete_fact(survey, tombstone.name, tombstone.by)
    own, others = survey.own, survey.others.values()
    own.overruled = [_id(record, name) for record in others for name in record.released]
    own.released, own.retracted = {}, {}


def _base(old: dict[str, Any], key: str, own: SourceRecord, stamp: str) -> Base:
    expected = memory_folder(expand((own.paths or [key])[-1]))
    known = (
        folder for folder in old.get("times", {}) if Path(folder).parts[-2:] == expected.parts[-2:]
    )
    folder = next(known, str(expected))
    index = old.get("indexes", {}).get(own.index_hash, own.index)
    base = Base(folder, stamp, dict(own.claims), index, lost=set(own.lost))
    if folder not in old.get("counted", {}):  # what was restored since that record
        for name, version in old.get("written", {}).get(folder, {}).items():
            if name == INDEX_NAME:
                base.index = version
            else:
                base.agree(name, version)
    for name in old.get("removed", {}).get(folder, ()):
        if not (Path(folder) / name).exists():
            base.agree(name, None)
    return base


def _standing_deletions(survey: SourceSurvey) -> Iterator[tuple[str, str, str]]:
    records = {survey.machine: survey.own, **survey.others}
    overruled = {id for record in records.values() for id in record.overruled}
    for machine, record in records.items():
        for name, day in record.released.items():
            if name not in survey.on_disk or _id(record, name) in overruled:
                continue
            is_needed = survey.is_local(name) and any(name in c for c in survey.claims.values())
            if not is_needed and not _was_corrected(survey, name, _id(record, name), day):
                yield machine, name, day


def _was_corrected(survey: SourceSurvey, name: str, id: str, day: str) -> bool:
    deleted, copy = id.partition(":")[0], survey.copy(name) or b""
    if not deleted:  # 0.1.0 recorded only the day
        edited = survey.versions.last_edit(survey.path(name))
        return edited is not None and edited > datetime.date.fromisoformat(day)
    if deleted == digest(copy):
        return False
    return not say_the_same(survey.versions.find(survey.path(name), deleted), copy)


def _id(record: SourceRecord, name: str) -> str:
    return record.retracted.get(name) or f":{name}:{record.released[name]}"
