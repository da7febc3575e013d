"""The whole mirror as one machine sees it: every source, with the records that they share."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from vaultkit.consent.choices import Accepted, Consent, change_consent
from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.gitsync.draft import Draft
from vaultkit.gitsync.versions import Versions
from vaultkit.memory import baseline
from vaultkit.memory.folder import MemoryFolder, read_project_memory
from vaultkit.memory.layout import mirror_folder
from vaultkit.memory.ledger import Ledger, open_ledger, read_ledger
from vaultkit.memory.ownership import Ownership, ownership_of, twin_error
from vaultkit.memory.places import Place, find_places
from vaultkit.memory.record import Record, Records, SourceRecord, read_records
from vaultkit.memory.survey import SourceSurvey
from vaultkit.memory.tombstones import Tombstones, read_tombstones
from vaultkit.projects.project import Project


@dataclass
class Mirror:
    context: Context
    draft: Draft
    ledger: Ledger
    # What `changing` adds to the consent: accepted projects as they are now, and excluded ones.
    seen: list[Project] = field(default_factory=list)
    left_out: list[Project] = field(default_factory=list)

    @classmethod
    def read(cls, context: Context) -> "Mirror":
        """Look at the mirror as it is in the checkout. Nothing done with it is saved."""
        return cls(context, Draft(context.root), read_ledger(context))

    @property
    def machine(self) -> str:
        return self.context.machine.name

    @cached_property
    def stored_records(self) -> Records:
        """Return the records as the vault has them."""
        return read_records(self.draft)

    @cached_property
    def ownership(self) -> Ownership:
        records, former = self.stored_records, self.ledger.former_name
        if not former or self.machine in records.readable:
            return ownership_of(records, self.ledger, self.machine)
        before = ownership_of(records, self.ledger, former)
        renamed = replace(before.record, machine=self.machine, overwrote=[])
        return Ownership(renamed, None, before.is_from_ledger)

    @cached_property
    def records(self) -> Records:
        """Return the records, with the one that truly describes this machine under its name."""
        readable = dict(self.stored_records.readable)
        if self.is_record_renamed:
            del readable[self.ledger.former_name]
        if self.machine in readable or self.ownership.record.sources:
            readable[self.machine] = self.ownership.record
        return replace(self.stored_records, readable=readable)

    @cached_property
    def is_record_renamed(self) -> bool:
        """Say whether the vault still has this machine's own record under its former name."""
        former = self.ledger.former_name
        if former == self.machine or former not in self.stored_records.readable:
            return False
        return ownership_of(self.stored_records, self.ledger, former).is_written_here

    def own_record(self) -> Record:
        """Return this machine's record, or refuse if this machine must not act on it."""
        self.records.own(self.machine)
        self.records.readable[self.machine] = self.ownership.record
        if self.ownership.is_twin:
            raise twin_error(self.machine)
        return self.ownership.record

    @cached_property
    def tombstones(self) -> Tombstones:
        return read_tombstones(self.draft)

    @cached_property
    def places(self) -> list[Place]:
        return find_places(self.context, self.records, self.ledger)

    @cached_property
    def surveys(self) -> list[SourceSurvey]:
        """Survey each source that is neither stopped here nor merged into another."""
        in_use = (place for place in self.places if not place.is_stopped and not place.merged_into)
        return [self.survey(place) for place in in_use]

    def every_survey(self) -> list[SourceSurvey]:
        """Return the surveys, and the vault's side alone of each source that is stopped here."""
        stopped = (place for place in self.places if place.is_stopped and not place.merged_into)
        return [*self.surveys, *map(self.survey_of, stopped)]

    @property
    def is_waiting(self) -> bool:
        """Say whether every source waits for consent, or there is none. Nothing is then touched."""
        return all(place.is_waiting for place in self.places)

    def place_of(self, project: Path) -> Place | None:
        """Return the source that mirrors a project's memory on this machine, if one does."""
        found = Project.at(project)
        in_use = (place for place in self.places if not place.is_stopped)
        return next((place for place in in_use if place.is_at(found)), None)

    def survey(self, place: Place) -> SourceSurvey:
        """Read a source's agent memory, and set it against the mirror."""
        return self.survey_of(place, self._memory_at(place))

    def survey_of(self, place: Place, memory: MemoryFolder | None = None) -> SourceSurvey:
        """Set a folder against a source's mirror. Without one, only the vault's side is known."""
        others = self.records.of_source(place.key)
        own = others.pop(self.machine, None) or SourceRecord()
        survey = SourceSurvey(
            draft=self.draft,
            settings=self.context.settings,
            place=place,
            memory=memory or _nowhere(place),
            source_folders=self._source_folders,
            machine=self.machine,
            own=own,
            others=others,
            tombstones=self.tombstones.of_source(place.key),
            versions=self.versions,
        )
        if self.records.locked:
            survey.locked = self.records.locked
        if memory and memory.is_readable:
            self._correct_claims(survey)
        return survey

    def former_memory(self, place: Place) -> MemoryFolder | None:
        """Read the folder that the record's claims were made for, if the project has moved."""
        own = self.ownership.record.sources.get(place.key)
        if own is None or place.checkout is None or place.is_home or not (own.claims or own.paths):
            return None
        recorded = place.recorded_root(own)
        return None if recorded == place.root else read_project_memory(recorded)

    def holding(self, path: str) -> tuple[SourceSurvey, str] | None:
        """Return the survey that a vault path belongs to, and the fact's name in it."""
        surveyed = {survey.place.key: survey for survey in self.surveys}
        for place in self.places:
            name = path.removeprefix(f"{place.folder}/")
            if name != path:
                survey = surveyed.get(place.key) or self.survey_of(place)
                if survey.is_ours(name):
                    return survey, name
        return None

    def is_excused(self, survey: SourceSurvey) -> bool:
        """Say whether this machine has dismissed a missing source. That hides no other's loss."""
        settings = self.context.settings
        is_dismissed = settings.is_dismissed("mirror-source-missing", survey.machine)
        return is_dismissed and (not survey.own.claims or len(settings.sources) == 1)

    def use_sources(self, sources: tuple[str, ...]) -> None:
        """Go on with these sources, which the draft's settings now list."""
        settings = replace(self.context.settings, sources=sources)
        self.context = replace(self.context, settings=settings)
        for known in ("places", "surveys", "_source_folders"):
            vars(self).pop(known, None)

    def look_again(self) -> None:
        """Read the agent's folders and the tombstones again when next asked. The records stay."""
        vars(self).pop("surveys", None)
        vars(self).pop("tombstones", None)

    @cached_property
    def versions(self) -> Versions:
        return Versions(self.context.root)

    @cached_property
    def _source_folders(self) -> set[str]:
        settings = self.context.settings
        recorded = {key for record in self.records.readable.values() for key in record.sources}
        return {mirror_folder(settings, key) for key in (*settings.sources, *recorded)}

    def _correct_claims(self, survey: SourceSurvey) -> None:
        baseline.find_index(survey, self.ledger)
        if not survey.own.checked:  # it may have been stopped here for a while
            survey.own.claims |= self.ledger.paused.get(survey.place.key, {})
        former = self.former_memory(survey.place)
        if former and former.path != survey.memory.path:
            baseline.follow_moved_project(survey, is_old_memory_left=former.problem is None)
        if self.ownership.is_from_ledger:
            baseline.drop_claims_that_the_vault_never_saw(survey)
        baseline.count_own_writes(survey, self.ledger, self.ownership.record.stamp)
        survey.own.forget_team_memory()  # the ledger may have named some
        if survey.memory.problem is None:
            baseline.allow_for_backup(survey, self.ledger, self.ownership.is_from_ledger)

    def _memory_at(self, place: Place) -> MemoryFolder:
        if place.failure:
            return place.failure
        if not place.may_have_memory:
            return _nowhere(place)
        return read_project_memory(place.root)


@contextmanager
def changing(context: Context, draft: Draft, dry_run: bool) -> Iterator[Mirror]:
    """Open the mirror in order to change it. Unless it is a dry run, the ledger is saved after."""
    if dry_run:
        yield Mirror(context, draft, read_ledger(context))
        return
    with open_ledger(context) as ledger:
        mirror = Mirror(context, draft, ledger)
        yield mirror
        if _as_seen(mirror, context.consent) != context.consent:
            with suppress(VaultkitError):  # the consent that is stored still holds
                change_consent(context.root, context.machine, partial(_as_seen, mirror))


def _as_seen(mirror: Mirror, consent: Consent) -> Consent:
    context = replace(mirror.context, consent=consent)  # the owner may just have withdrawn one
    accepted = (Accepted.of(project) for project in mirror.seen if context.accepts(project))
    return consent.accepting(*accepted).leaving_out(*map(Accepted.of, mirror.left_out))


def _nowhere(place: Place) -> MemoryFolder:
    return MemoryFolder(place.root, problem="is not on this machine", is_readable=False)
