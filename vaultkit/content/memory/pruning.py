"""Takes a fact out of the mirror: archived, tombstoned, and gone from MEMORY.md."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import replace

from vaultkit.content.memory.archive import Quote, archive, is_local
from vaultkit.content.memory.entry_lines import removed_lines, without_entries
from vaultkit.content.memory.fact import expiry_of, fact_fields, names_of
from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.layout import conflict_copy
from vaultkit.content.memory.publishing import secret_in
from vaultkit.content.memory.survey import SourceSurvey
from vaultkit.content.memory.tombstones import Tombstone, write_tombstone
from vaultkit.core.base.text import decode
from vaultkit.core.git.draft import digest, writable
from vaultkit.core.git.privacy import Privacy


def prune_fact(
    survey: SourceSurvey,
    name: str,
    reason: str,
    *,
    replaced: bool = False,
    quotes: Sequence[Quote] = (),
) -> list[str]:
    """Prune a fact, and return where its versions were archived. One with a secret stays.

    No record is changed, so that `git revert` can undo the commit at any later time.
    """
    draft, path = survey.draft, survey.path(name)
    copies = [path, *(survey.path(conflict_copy(name, m)) for m in survey.conflicts.get(name, ()))]
    for copy in copies:
        writable(draft.root, copy)
    versions = [(copy, survey.copy(copy.removeprefix(f"{survey.folder}/"))) for copy in copies]
    index = draft.read(survey.path(INDEX_NAME)) or b""
    names = names_of(name, versions[0][1] or survey.memory.files.get(name, b""))
    shorter = without_entries(index, names)
    # The agent's own entry goes too, and may have changed since it was mirrored.
    own_lines = removed_lines(survey.memory.files.get(INDEX_NAME, b""), names)
    lines = removed_lines(index, names)
    lines += [
        x for x in own_lines if x not in lines and not secret_in(survey, INDEX_NAME, x.encode())
    ]
    quotes = [*quotes, *((survey.path(INDEX_NAME), line) for line in lines)]
    ours, project = survey.memory.files.get(name), survey.origin(name).project
    archived: dict[str, str] = {}
    for place, data in (*versions, (path, ours)):
        if data is None or digest(data) in archived:
            continue
        if survey.is_pruned(name, digest(data)) and draft.working(place) is None:
            continue  # an earlier run got this far
        if data == draft.tree.read(place) or not secret_in(survey, name, data):
            archived[digest(data)] = archive(
                draft,
                survey.settings,
                place,
                data,
                reason,
                replaced=replaced or bool(archived),
                project=project if data == ours else "",
                quotes=quotes,
            )
    if not archived:
        return []
    for copy, data in versions:
        if data is not None and digest(data) in archived:
            draft.write(copy, None, replaces=data)
    first = next(iter(archived.values()))
    privacy = Privacy(draft)
    is_private = is_local(survey.settings, first) and not privacy.is_committed(path)
    is_private = is_private and (ours is None or privacy.is_ignored(path))
    record_removal(survey, name, archived, first, replaced=replaced, is_local=is_private)
    if shorter != index:
        draft.write(survey.path(INDEX_NAME), shorter)
    return list(archived.values())


def delete_fact(survey: SourceSurvey, name: str, machine: str, moved_to: str | None = None) -> None:
    """Follow a deletion by that machine's agent. Another machine's side of a conflict stays."""
    draft, path, index_path = survey.draft, survey.path(name), survey.path(INDEX_NAME)
    writable(draft.root, path)
    data, index = survey.copy(name) or b"", draft.read(index_path) or b""
    if moved_to:
        place = survey.path(moved_to)
    else:
        quotes = [(index_path, line) for line in removed_lines(index, names_of(name, data))]
        why = f"The agent on {machine} deleted it."
        place = archive(draft, survey.settings, path, data, why, quotes=quotes)
        if quotes and name not in survey.conflicts:
            draft.write(index_path, without_entries(index, names_of(name, data)))
    draft.write(path, None, replaces=data)
    record_removal(survey, name, [digest(data)], place, replaced=bool(moved_to), by=machine)
    survey.forget_copy(name)


def record_removal(
    survey: SourceSurvey,
    name: str,
    removed: Iterable[str],
    place: str,
    *,
    replaced: bool,
    is_local: bool = False,
    by: str = "",
) -> None:
    """Write a tombstone for the `removed` hashes of a fact, and for those that machines hold.

    The text is now at `place`. A deletion `by` one machine's agent spares the sides of a conflict.
    """
    claimed = [held[name] for held in survey.claims.values() if name in held]
    hashes = sorted({*removed, *(survey.versions_behind(name) if by else claimed)} - {""})
    today = str(datetime.date.today())
    add_tombstone(
        survey, Tombstone(survey.place.key, name, hashes, today, place, replaced, is_local, by)
    )


def add_tombstone(survey: SourceSurvey, tombstone: Tombstone) -> None:
    survey.tombstones[write_tombstone(survey.draft, tombstone)] = tombstone
    survey.tombstones_changed()


def lift_tombstones(survey: SourceSurvey, name: str, version: str | None) -> bool:
    """Let one version of a fact be mirrored again. Say whether it had been pruned or deleted."""
    if not survey.is_pruned(name, version):
        return False
    for path, tombstone in list(survey.tombstones.items()):
        if tombstone.name == name and version in tombstone.hashes:
            survey.draft.write(path, None, replaces=survey.draft.working(path))
            del survey.tombstones[path]
            survey.tombstones_changed()
            # A machine that still holds an older version must get this one, and not a conflict.
            if older := [other for other in tombstone.hashes if other != version]:
                add_tombstone(survey, replace(tombstone, hashes=older, replaced=True))
    return True


def expired_facts(survey: SourceSurvey) -> dict[str, datetime.date]:
    """Map each expired fact to its day. All its versions count, since one may be renewed."""
    found = {}
    for name in survey.names:
        texts = filter(None, (survey.copy(name), survey.memory.files.get(name)))
        days = [expiry_of(fact_fields(decode(text)))[1] for text in texts]
        if days and all(day and day < datetime.date.today() for day in days):
            found[name] = max(filter(None, days))
    return found
