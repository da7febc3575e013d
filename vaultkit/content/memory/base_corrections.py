"""Corrects a base where a difference from it is not the agent's own doing.

The base may not fit the vault, because a commit was lost or the base itself was. Or it may not fit
the folder, because the project has moved, or its memory was wiped or put back from a backup.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.survey import SourceSurvey
from vaultkit.core.base.text import decode, encode
from vaultkit.core.git.draft import digest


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


@dataclass
class BackupGuard:
    """Notices that a folder was put back from a backup, which no merge could tell from edits.

    It goes by the files' times, and never by the clock, which may have been wrong.
    """

    survey: SourceSurvey

    def run(self) -> None:
        """Correct the base, so that nothing in a backup counts as an edit or a deletion."""
        survey, base = self.survey, self.survey.base
        gone_back = [name for name in self._changed if self._has_gone_back(name)]
        has_old_index = self._has_old_index(is_backup=bool(gone_back))
        is_backup = has_old_index or bool(gone_back)
        for name in self._changed:
            if name in gone_back:
                base.agree(name, survey.hashes[name])
            elif self._is_old(name) and (is_backup or name in base.times):
                base.owe(name)  # an old text that was never mirrored corrects nothing either
        survey.gone_back = gone_back
        if has_old_index:
            base.index = decode(survey.memory.files[INDEX_NAME])
        if is_backup:
            for name in survey.missing():
                base.owe(name)
        if is_backup or self.is_copied:
            survey.keep_deleted()

    @cached_property
    def is_copied(self) -> bool:
        """Say whether every fact that has kept its text is another file than it was."""
        return bool(self._unchanged) and all(map(self._is_replaced, self._unchanged))

    @cached_property
    def _unchanged(self) -> list[str]:
        facts = self.survey.base.facts
        return [name for name, ours in self.survey.hashes.items() if facts.get(name) == ours]

    @cached_property
    def _changed(self) -> list[str]:
        survey = self.survey
        return [
            name
            for name, ours in survey.hashes.items()
            if survey.base.facts.get(name, ours) != ours
            and name not in survey.own.withheld
            and not survey.is_damaged(name)
        ]

    def _has_gone_back(self, name: str) -> bool:
        """Tell an earlier text that came with a copy from one that the agent wrote again."""
        if not self._unchanged and self.survey.missing():
            is_suspect = self._is_earlier(INDEX_NAME)
        else:
            is_suspect = any(map(self._is_replaced, self._unchanged))
        return (is_suspect or self._is_old(name)) and self._is_earlier(name)

    def _has_old_index(self, is_backup: bool) -> bool:
        survey, times = self.survey, self.survey.memory.modified
        index = survey.memory.files.get(INDEX_NAME)
        if index is None or decode(index) == survey.base.index or survey.base.index is None:
            return False
        if INDEX_NAME in survey.own.withheld or survey.is_damaged(INDEX_NAME):
            return False
        # An index that is older than all its facts, and than any earlier one, has a wrong time.
        oldest = min((times[name] for name in self._unchanged), default=0)
        oldest = min(oldest, survey.base.first_index_time or oldest)
        if self._is_old(INDEX_NAME) and (self.is_copied or times[INDEX_NAME] >= oldest):
            return True
        return (is_backup or self.is_copied) and self._is_earlier(INDEX_NAME)

    def _is_earlier(self, name: str) -> bool:
        data = self.survey.memory.files.get(name)
        return data is not None and self.survey.was_mirrored(name, digest(data))

    def _is_old(self, name: str) -> bool:
        """Say whether a file is dated before the one that it replaced, although it came later."""
        memory, times = self.survey.memory, self.survey.base.times
        seen = times[name][0] if name in times else self.survey.own.newest
        modified, changed = memory.times[name]
        return modified < seen <= max(changed, memory.moved_in)

    def _is_replaced(self, name: str) -> bool:
        memory, times = self.survey.memory, self.survey.base.times
        if name in times:
            return times[name] != memory.times[name]
        return 0 < self.survey.own.newest < memory.modified[name]


def note_times(survey: SourceSurvey) -> None:
    """Keep the times of the files that agree with the base, for the next `BackupGuard`."""
    base, memory = survey.base, survey.memory
    for name, ours in survey.hashes.items():
        if base.facts.get(name) == ours:
            base.times[name] = memory.times[name]
    if INDEX_NAME in memory.files and decode(memory.files[INDEX_NAME]) == base.index:
        base.times[INDEX_NAME] = memory.times[INDEX_NAME]
        base.first_index_time = base.first_index_time or memory.modified[INDEX_NAME]
