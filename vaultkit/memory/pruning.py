"""Takes a fact out of the mirror: archived, tombstoned, and gone from MEMORY.md."""

import datetime

from vaultkit.gitsync.draft import digest
from vaultkit.memory.archive import archive
from vaultkit.memory.fact import fact_fields
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.index_merge import without_entries
from vaultkit.memory.layout import conflict_copy
from vaultkit.memory.refresh import secret_in
from vaultkit.memory.survey import Survey
from vaultkit.memory.tombstones import Tombstone, write_tombstone
from vaultkit.notes.names import date_in
from vaultkit.text import decode


def prune_fact(survey: Survey, name: str, reason: str, *, replaced: bool = False) -> list[str]:
    """Returns where its versions were archived. One with a secret is left where it is."""
    draft, path = survey.draft, survey.path(name)
    copies = [path, *(survey.path(conflict_copy(name, m)) for m in survey.conflicts.get(name, ()))]
    versions = [(copy, draft.working(copy) or draft.read(copy)) for copy in copies]
    archived: dict[str, str] = {}
    for place, data in (*versions, (path, survey.source.files.get(name))):
        if data is None or digest(data) in archived:
            continue
        if survey.is_pruned(name, digest(data)) and draft.working(place) is None:
            continue  # an earlier run got this far
        if data == draft.tree.read(place) or not secret_in(survey, name, data):
            archived[digest(data)] = archive(
                draft, survey.settings, place, data, reason, replaced=replaced or bool(archived)
            )
    if not archived:
        return []
    for copy, data in versions:
        if data is not None and digest(data) in archived:
            draft.write(copy, None, replaces=data)
    claims = {record.claims.get(name) for record in (survey.own, *survey.others.values())}
    hashes = sorted({*archived, *filter(None, claims)})
    today, first = str(datetime.date.today()), next(iter(archived.values()))
    write_tombstone(draft, Tombstone(survey.source.name, name, hashes, today, first, replaced))
    if index := draft.read(survey.path(INDEX_NAME)):
        draft.write(survey.path(INDEX_NAME), without_entries(index, name.__eq__))
    return list(archived.values())


def expired_facts(survey: Survey) -> dict[str, datetime.date]:
    """Those whose every version has passed its day: one machine may have renewed it."""
    found = {}
    for name in dict.fromkeys([*survey.copies, *survey.hashes]):
        texts = filter(None, (survey.copy(name), survey.source.files.get(name)))
        days = [date_in(fact_fields(decode(text)).get("expires", "")) for text in texts]
        if days and all(day and day < datetime.date.today() for day in days):
            found[name] = max(filter(None, days))
    return found
