"""Corrects a base where a difference from it is not the agent's own doing.

The base may not fit the vault, because a commit was lost or the base itself was. Or it may not fit
the folder, because the project has moved or its memory was wiped.
"""

from itertools import chain

from vaultkit.gitsync.draft import digest
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.survey import SourceSurvey
from vaultkit.text import decode, encode


def fit_to_record(survey: SourceSurvey) -> None:
    """Go by the vault's record wherever the vault does not bear the base out.

    Otherwise a text whose commit was lost would look outdated, and be replaced.
    """
    base, own = survey.base, survey.own
    for name in filter(survey.is_ours, base.facts.keys() | own.claims.keys()):
        version, claim = base.facts.get(name), own.claims.get(name)
        if version == claim:
            continue
        is_as_recorded = claim is not None and claim == survey.copy_hash(name)
        if is_as_recorded or version is None or not _was_committed(survey, name, version):
            base.agree(name, claim)
            if claim and name in own.lost:
                base.owe(name)
    if own.index_hash not in ("", base.index_hash):
        base.index = _recorded_index(survey)
    elif base.index_hash != own.index_hash and not survey.was_mirrored(INDEX_NAME, base.index_hash):
        base.lose_index()


def owe_later_facts(survey: SourceSurvey) -> None:
    """Expect what another copy of this machine has learned, as after a return to a backup."""
    for name, claim in survey.own.claims.items():
        if name not in survey.base.facts and name in survey.on_disk:
            survey.base.owe(name, claim)


def follow_moved_project(survey: SourceSurvey, is_old_memory_left: bool) -> None:
    """Owe the facts to the new memory folder that a moved project has."""
    base = survey.base
    for name, version in base.facts.items():
        was_moved_along = name in survey.hashes and not is_old_memory_left
        if survey.hashes.get(name) != version and not was_moved_along:
            base.owe(name)
    if is_old_memory_left:
        base.lose_index()


def notice_wipe(survey: SourceSurvey) -> None:
    """Owe every fact to a folder that is missing or empty, until it turns out to be back."""
    base = survey.base
    if survey.memory.problem:
        for name in base.facts:
            base.owe(name)
        base.lose_index()
    elif any(survey.hashes.get(name) == base.facts[name] for name in base.lost):
        base.lost -= survey.hashes.keys()


def _was_committed(survey: SourceSurvey, name: str, version: str) -> bool:
    if survey.committed.get(name) == version or name in survey.base.lost:
        return True
    copy = survey.committed_copy(name)
    return (copy is not None and digest(copy) == version) or survey.was_mirrored(name, version)


def _recorded_index(survey: SourceSurvey) -> str | None:
    """Find the MEMORY.md that the record names by its hash, with the agent or in git's history."""
    own = survey.own
    if own.index is not None:
        return own.index
    past = survey.versions.texts(survey.path(INDEX_NAME))
    texts = (decode(data) for data in chain([survey.memory.files.get(INDEX_NAME, b"")], past))
    return next((text for text in texts if digest(encode(text)) == own.index_hash), None)
