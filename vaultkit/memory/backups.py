"""Notices that a memory folder was put back from a backup, which no merge could tell from edits.

It goes by the files' times, and never by the clock, which may have been wrong.
"""

from dataclasses import dataclass
from functools import cached_property

from vaultkit.gitsync.draft import digest
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.survey import SourceSurvey
from vaultkit.text import decode


@dataclass
class BackupGuard:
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
        return memory.modified[name] < seen <= max(memory.changed[name], memory.moved_in)

    def _is_replaced(self, name: str) -> bool:
        memory, times = self.survey.memory, self.survey.base.times
        if name in times:
            return times[name] != memory.times_of(name)
        return 0 < self.survey.own.newest < memory.modified[name]


def note_times(survey: SourceSurvey) -> None:
    """Keep the times of the files that agree with the base, for the next `BackupGuard`."""
    base, memory = survey.base, survey.memory
    for name, ours in survey.hashes.items():
        if base.facts.get(name) == ours:
            base.times[name] = memory.times_of(name)
    if INDEX_NAME in memory.files and decode(memory.files[INDEX_NAME]) == base.index:
        base.times[INDEX_NAME] = memory.times_of(INDEX_NAME)
        base.first_index_time = base.first_index_time or memory.modified[INDEX_NAME]
