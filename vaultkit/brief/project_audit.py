"""The audit at the start of a session: this project in full, and a cached count for the others."""

import datetime
import os
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from vaultkit.audit import drift, memory, stale
from vaultkit.audit.mirror import findings_in, is_question
from vaultkit.audit.runner import counted
from vaultkit.audit.standing import StandingNotes
from vaultkit.cache import Cache
from vaultkit.context import Context
from vaultkit.memory.mirror import Mirror
from vaultkit.memory.places import Place
from vaultkit.results.audit import Finding
from vaultkit.staleness.cached import VerdictCache

# After this long, the other projects keep their last counts until a later brief.
_COUNTING_SECONDS = 0.4


@dataclass
class ProjectAudit:
    context: Context
    folder: Path | None  # None if the project is not on this machine
    mirror: Mirror

    def mirror_findings(self) -> list[Finding]:
        """Report on the machines, this project, and the home folder, whose mirror all share."""
        home = [place for place in self._places if place.is_home and place is not self._own_place]
        found = self._mirror_findings([*home, *filter(None, [self._own_place])])
        return [item for item in found if not is_question(item)]  # `memory_news` puts those in full

    def fact_findings(self) -> list[Finding]:
        if self.folder is None:
            return []
        return memory.find_in(self._standing) + drift.find_in(self._standing)

    def repository_findings(self, not_checked: list[str]) -> list[Finding]:
        """Hold the notes against the code, and add to `not_checked` what git could not show."""
        if self.folder is None:
            return []
        # A folder outside git has nothing to show, and need not hear so at every start.
        is_repository = VerdictCache(self.folder).is_repository
        return stale.find_in(self._standing, not_checked if is_repository else [])

    def is_another_projects(self, item: Finding) -> bool:
        """Say whether a superseded note lies in the mirror of another project."""
        if item.code != "superseded" or not item.path:
            return False
        holders = [place for place in self._places if item.path.startswith(f"{place.folder}/")]
        holder = max(holders, key=lambda place: len(place.folder), default=None)
        return holder is not None and holder is not self._own_place

    def count_in_other_projects(self) -> int:
        """Count their warnings. A project is audited again each day, or when its mirror changes."""
        counts = Cache(self.context.root, "warnings")
        deadline = time.monotonic() + _COUNTING_SECONDS
        total = 0
        for place in self._places:
            if place is self._own_place:
                continue
            state = self._state_of(place)
            known, count = counts.find(place.source) or (None, 0)
            if known != state and time.monotonic() < deadline:
                # Noted first, or a project too large to count in time would delay every start.
                counts.put(place.source, [state, count])
                counts.save()
                count = self._count_in(place)
                counts.put(place.source, [state, count])
            total += count
        counts.save()
        return total

    @property
    def _all_places(self) -> list[Place]:
        return self.mirror.places if self.context.settings.sources else []

    @cached_property
    def _places(self) -> list[Place]:
        return [one for one in self._all_places if not one.is_stopped and not one.merged_into]

    @cached_property
    def _own_place(self) -> Place | None:
        return self.mirror.place_of(self.folder) if self.folder and self._places else None

    @cached_property
    def _standing(self) -> StandingNotes:
        return StandingNotes(
            self.context, VerdictCache(self.folder or Path()).top, self._all_places, self.folder
        )

    def _mirror_findings(self, places: list[Place]) -> list[Finding]:
        if not self._places:
            return []
        self.mirror.surveys = [self.mirror.survey(place) for place in places]
        return findings_in(self.mirror)

    def _count_in(self, place: Place) -> int:
        found: list[Finding] = []
        if not place.is_home:
            found += (f for f in self._mirror_findings([place]) if f.code != "mirror-silent")
        if place.may_have_memory and not place.failure:
            standing = StandingNotes(self.context, place.root, places=self._all_places)
            # The user's own instruction files hold in every project, and were reported already.
            shared = {standing.label(file.path) for file in standing.user_instructions}
            facts = memory.find_in(standing) + drift.find_in(standing)
            found += (item for item in facts if item.path not in shared)
        counts = counted(found, self.context.settings, ()).counts
        return counts["error"] + counts["warning"]

    def _state_of(self, place: Place) -> int:
        """Return a number that changes with the day, the dismissals and the mirror's folder."""
        times = []
        with suppress(OSError), os.scandir(self.context.root / place.folder) as files:
            times = sorted(file.stat().st_mtime_ns for file in files if file.is_file())
        return zlib.crc32(f"{datetime.date.today()} {self._dismissals} {times}".encode())

    @cached_property
    def _dismissals(self) -> str:
        return repr(self.context.settings.dismissed)
