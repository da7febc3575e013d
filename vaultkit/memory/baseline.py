"""Works out what the agent's folder held at the last sync, where the record does not say.

A survey takes each difference between the folder and this machine's claims for the agent's own
edit. That is wrong when vaultkit made the change, when a backup was put back, or when the project
has moved. Each function here corrects the claims, in memory, for one such cause.
"""

import time
from itertools import chain

from vaultkit.gitsync.draft import digest
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.ledger import Ledger
from vaultkit.memory.record import index_hash
from vaultkit.memory.survey import SourceSurvey
from vaultkit.text import decode


def find_index(survey: SourceSurvey, ledger: Ledger) -> None:
    """Find the text of MEMORY.md that the record names by its hash.

    The ledger has it. Without one, the agent may still have it, or else the vault's history.
    """
    own = survey.own
    if own.index is None and own.index_hash:
        own.index = ledger.indexes.get(own.index_hash)
    if own.index is None and own.index_hash:
        texts = chain(
            [survey.memory.files.get(INDEX_NAME)], survey.versions.texts(survey.path(INDEX_NAME))
        )
        found = (decode(data) for data in texts if data is not None)
        own.index = next((x for x in found if index_hash(x) == own.index_hash), None)


def drop_claims_that_the_vault_never_saw(survey: SourceSurvey) -> None:
    """Keep a text from looking outdated when the commit that mirrored it was lost."""
    for name, claim in list(survey.own.claims.items()):
        if name in survey.hashes and not _was_committed(survey, name, claim):
            del survey.own.claims[name]


def count_own_writes(survey: SourceSurvey, ledger: Ledger, stamp: str) -> None:
    """Allow for what vaultkit wrote to the folder, where the record with this stamp does not."""
    own, folder = survey.own, str(survey.memory.path)
    written = ledger.uncounted(folder, stamp)
    for name, version in written.items():
        if name == INDEX_NAME:
            own.set_index(version)
        elif _was_committed(survey, name, version):
            own.claims[name] = version
            own.unrelease(name)
    for name in ledger.removed.get(folder, ()):
        if name not in survey.hashes and name in survey.on_disk:
            own.await_again(name)
        elif name not in survey.hashes:
            own.claims.pop(name, None)
        elif name not in written:  # the agent wrote it afresh, so it corrects nothing
            survey.unrelated.add(name)


def follow_moved_project(survey: SourceSurvey, is_old_memory_left: bool) -> None:
    """Await the facts in the new memory folder that a moved project has."""
    own = survey.own
    for name, claim in list(own.claims.items()):
        was_moved_along = name in survey.hashes and not is_old_memory_left
        if survey.hashes.get(name) != claim and not was_moved_along:
            own.await_again(name)
    own.lost, own.newest = [], 0
    if is_old_memory_left:
        own.set_index(None)


def allow_for_backup(survey: SourceSurvey, ledger: Ledger, is_from_ledger: bool) -> None:
    """Tell a text that a backup brought back from one that the agent wrote on purpose.

    A backup keeps its files' times, so they are older than the texts that they replace. A plain
    copy does not, but it gives a new time even to the facts that it leaves as they were.
    """
    own, memory = survey.own, survey.memory
    if not 0 < own.newest <= time.time_ns():
        return
    claimed_at = ledger.times.get(str(memory.path), {})

    def is_older(name: str) -> bool:
        reference = own.newest if is_from_ledger else claimed_at.get(name, own.newest)
        return name in memory.modified and memory.modified[name] < reference

    changed = [
        name
        for name, version in survey.hashes.items()
        if own.claims.get(name) != version
        and (name in own.claims or name in own.awaited)
        and name not in own.withheld
    ]
    is_copied = bool(changed) and _is_all_rewritten(survey)
    for name in changed:
        is_old = is_older(name) or is_copied
        if is_old and survey.was_mirrored(name, survey.hashes[name]):
            own.claims[name] = survey.hashes[name]
            survey.gone_back.append(name)
    if is_from_ledger:  # which went into the backup with the folder, and so describes it
        return
    if own.index_hash and INDEX_NAME not in own.withheld and is_older(INDEX_NAME):
        survey.has_old_index = index_hash(decode(memory.files[INDEX_NAME])) != own.index_hash
    survey.has_old_index |= is_copied and bool(survey.gone_back)
    is_backup = bool(survey.gone_back) or survey.has_old_index
    for name in changed:
        # An old text that was never mirrored is no correction of the later one either.
        if name not in survey.gone_back and is_older(name) and (is_backup or name in claimed_at):
            survey.unrelated.add(name)
    if is_backup or memory.listing_modified < own.newest:
        _undo_absences(survey)


def note_times(survey: SourceSurvey, ledger: Ledger) -> None:
    """Keep the times of the mirrored files, for `allow_for_backup` to compare with."""
    now, claims = time.time_ns(), survey.own.claims
    times = {
        name: modified
        for name, modified in survey.memory.modified.items()
        if modified <= now
        and (name == INDEX_NAME or claims.get(name) == survey.hashes.get(name, ""))
    }
    ledger.times[str(survey.memory.path)] = times
    survey.own.newest = max(times.values(), default=0)


def _was_committed(survey: SourceSurvey, name: str, version: str) -> bool:
    if survey.committed.get(name) == version or survey.has_own_conflict(name):
        return True
    copy = survey.committed_copy(name)
    if copy is not None and digest(copy) == version:
        return True
    return survey.was_mirrored(name, version)


def _is_all_rewritten(survey: SourceSurvey) -> bool:
    own = survey.own
    unchanged = [name for name, version in survey.hashes.items() if own.claims.get(name) == version]
    return bool(unchanged) and all(survey.memory.modified[name] > own.newest for name in unchanged)


def _undo_absences(survey: SourceSurvey) -> None:
    """Take no fact as deleted, or as learned again, because of what a backup lacks or holds."""
    own = survey.own
    for name in survey.missing():
        if name not in own.lost:
            own.await_again(name)
    if survey.gone_back or survey.has_old_index:
        for name in own.released.keys() & survey.hashes.keys():
            if survey.was_mirrored(name, survey.hashes[name]):
                own.claims[name] = survey.hashes[name]
