"""Follows what has moved in the vault: a fact that was renamed, or a source that was doubled."""

from dataclasses import replace

from vaultkit.content.memory.archive import archive
from vaultkit.content.memory.choosing import write_sources
from vaultkit.content.memory.comparing import body_of, say_the_same
from vaultkit.content.memory.entry_lines import merge_index, with_renamed_entry
from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.mirror import Mirror
from vaultkit.content.memory.places import Place
from vaultkit.content.memory.pruning import add_tombstone, lift_tombstones, record_removal
from vaultkit.content.memory.publishing import secret_in
from vaultkit.content.memory.survey import SourceSurvey
from vaultkit.core.git.draft import Origin, digest, writable
from vaultkit.core.git.privacy import Privacy
from vaultkit.core.index.resolve import fold


def follow_renames(survey: SourceSurvey) -> list[str]:
    """Give each fact that was renamed in the vault a tombstone, so that agents drop the old name.

    Returns a line about each.
    """
    claimed = {name for held in survey.claims.values() for name in held}
    vanished = sorted(claimed - survey.on_disk.keys())
    told = []
    for old in vanished:
        unclaimed = [n for n in survey.copies if n not in claimed and n not in survey.hashes]
        if unclaimed and not _is_pruned_everywhere(survey, old):
            told += _follow_rename(survey, old, [n for n in unclaimed if n in survey.on_disk])
    for tombstone in survey.tombstones.values():
        new = tombstone.archived.removeprefix(f"{survey.folder}/")
        if tombstone.name in survey.own.claims and new in survey.on_disk and new not in claimed:
            survey.base.owe(new)
    return told


def merge_sources(mirror: Mirror, second: Place, first: Place) -> list[str]:
    """Make one source of two that machines added for one remote. Returns a line about it.

    The second's files stay for as long as another machine still mirrors into its folder.
    """
    old, new = mirror.survey_of(second), mirror.survey_of(first)
    own = mirror.ownership.record.sources.pop(second.key, None)
    is_in_use = any(
        record.paths or not mirror.records.readable[machine].stamp
        for machine, record in old.others.items()
    )
    if own is None and is_in_use:
        return []
    for tombstone in old.tombstones.values():
        if tombstone.archived:
            add_tombstone(new, replace(tombstone, source=first.key))
    mirror.ledger.bases.pop(second.key, None)
    _copy_files(old, new)
    if not is_in_use:
        _remove_files(old, new)
        write_sources(mirror.context, mirror.draft, removed=[second.source])
    if own:  # this machine has been publishing the project all along
        mirror.ledger.chosen[first.source] = own.paths[-1] if own.paths else second.path
    if second.source in mirror.ledger.chosen:
        mirror.ledger.chosen[first.source] = mirror.ledger.chosen.pop(second.source)
    return [f"{second.source} and {first.source} are one project, now mirrored in {first.folder}."]


def _is_pruned_everywhere(survey: SourceSurvey, name: str) -> bool:
    claims = (held.get(name) for held in survey.claims.values())
    return all(survey.is_pruned(name, claim) for claim in claims if claim)


def _follow_rename(survey: SourceSurvey, old: str, unclaimed: list[str]) -> list[str]:
    draft, old_path = survey.draft, survey.path(old)
    last = survey.versions.last_text(old_path) or survey.memory.files.get(old)
    if last is None or not body_of(last):
        return []
    matches = [name for name in unclaimed if _ever_said(survey, name, body_of(last))]
    if len(matches) != 1:
        return []
    new, data = matches[0], survey.copy(matches[0]) or b""
    if data != survey.committed_copy(new):
        origin, privacy = Origin(old_path), Privacy(draft)
        if privacy.is_ignored(survey.path(new)) or privacy.why_not(origin, survey.path(new), data):
            return []
        if secret_in(survey, new, new.encode(errors="replace") + b"\n" + data):
            return []
        draft.write(survey.path(new), data, origin, replaces=data)
    if old in survey.committed and fold(old) != fold(new):
        draft.write(old_path, None, replaces=last)
    if index := survey.committed_copy(INDEX_NAME):
        draft.write(survey.path(INDEX_NAME), with_renamed_entry(index, old, new))
    lift_tombstones(survey, new, digest(data))  # it may have been renamed back
    record_removal(survey, old, [digest(last)], survey.path(new), replaced=True)
    survey.list_again()
    return [f"{old_path} was renamed to {new} in the vault."]


def _ever_said(survey: SourceSurvey, name: str, body: str) -> bool:
    if body_of(survey.copy(name) or b"") == body:
        return True
    return any(body_of(text) == body for text in survey.versions.texts(survey.path(name)))


def _copy_files(old: SourceSurvey, new: SourceSurvey) -> None:
    draft = old.draft
    for name in old.committed:
        data = old.committed_copy(name)
        if name == INDEX_NAME or data is None:
            continue
        is_pruned = old.is_pruned(name, digest(data)) or new.is_pruned(name, digest(data))
        if not is_pruned and draft.is_free(new.path(name)):
            draft.write(new.path(name), data, Origin(old.path(name)))
    new.list_again()
    if index := old.committed_copy(INDEX_NAME):
        present = new.committed_copy(INDEX_NAME) or b""
        merged = merge_index(None, present, index, new.copies) or present
        draft.write(new.path(INDEX_NAME), merged, Origin(old.path(INDEX_NAME)))


def _remove_files(old: SourceSurvey, new: SourceSurvey) -> None:
    draft = old.draft
    for name in old.committed:
        writable(draft.root, old.path(name))
        data = old.committed_copy(name)
        if data is None or data != draft.working(old.path(name)):
            continue  # the person is still editing it
        if name != INDEX_NAME and not say_the_same(data, draft.read(new.path(name))):
            why = f"Its project is now mirrored in {new.folder}."
            archive(draft, old.settings, old.path(name), data, why, replaced=True)
        draft.write(old.path(name), None, replaces=data)
