"""The whole mirror as one machine sees it: every source, with the records that they share."""

from dataclasses import dataclass
from functools import cached_property

from vaultkit.context import Context
from vaultkit.gitsync.draft import Draft
from vaultkit.memory.layout import mirror_folder
from vaultkit.memory.record import Records, read_records
from vaultkit.memory.source import Source, read_source
from vaultkit.memory.survey import SourceSurvey
from vaultkit.memory.tombstones import Tombstones, read_tombstones


@dataclass
class Mirror:
    context: Context
    draft: Draft

    @cached_property
    def records(self) -> Records:
        return read_records(self.draft)

    @cached_property
    def tombstones(self) -> Tombstones:
        return read_tombstones(self.draft)

    @cached_property
    def surveys(self) -> list[SourceSurvey]:
        settings = self.context.settings
        # Paths that differ only in punctuation share one folder, here as in Claude Code.
        sources = {mirror_folder(settings, name): name for name in reversed(settings.sources)}
        return [self.survey(read_source(name)) for name in reversed(sources.values())]

    def survey(self, source: Source) -> SourceSurvey:
        settings, machine = self.context.settings, self.context.machine.name
        tombstones = [t for t in self.tombstones.readable if t.source == source.name]
        return SourceSurvey(self.draft, settings, source, self.records, machine, tombstones)

    def holding(self, path: str) -> tuple[SourceSurvey, str] | None:
        """The survey that a vault path belongs to, and the fact's name in it."""
        for survey in self.surveys:
            name = path.removeprefix(f"{survey.folder}/")
            if name != path and survey.is_ours(name):
                return survey, name
        return None

    def is_excused(self, survey: SourceSurvey) -> bool:
        """A machine that rightly lacks a source dismisses it. That hides no other's loss."""
        settings = self.context.settings
        is_dismissed = settings.is_dismissed("mirror-source-missing", survey.machine)
        return is_dismissed and (not survey.own.claims or len(settings.sources) == 1)
