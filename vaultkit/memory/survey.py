"""Sets one source against its mirror and says where each fact stands. It changes nothing.

`sync` acts on a survey and `check` reports it, so the two cannot disagree.
"""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from vaultkit.gitsync.draft import blob_id, digest
from vaultkit.memory.copies import Copies
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.layout import conflict_copy
from vaultkit.memory.record import SourceRecord
from vaultkit.memory.tombstones import Tombstone
from vaultkit.text import decode


class State(Enum):
    SAME = auto()
    NEW = auto()
    CHANGED = auto()  # in the source
    BEHIND = auto()  # only the copy changed
    DIVERGED = auto()  # both changed, or two machines hold different facts under one name
    IN_CONFLICT = auto()  # this machine's version is already a conflict copy
    VANISHED = auto()  # a claimed copy went with no prune
    INHERITED = auto()  # the copy is older than any record, and differs
    PRUNED = auto()


@dataclass
class SourceSurvey(Copies):
    machine: str
    tombstones: list[Tombstone]  # this source's

    @cached_property
    def own(self) -> SourceRecord:
        return self.records.of_source(self.source.name).get(self.machine) or SourceRecord()

    @cached_property
    def others(self) -> dict[str, SourceRecord]:
        everyone = self.records.of_source(self.source.name)
        return {machine: own for machine, own in everyone.items() if machine != self.machine}

    @cached_property
    def hashes(self) -> dict[str, str]:
        """The source's facts. MEMORY.md is merged, not copied, so it is not one of them."""
        return {
            name: digest(data)
            for name, data in self.source.files.items()
            if name != INDEX_NAME and self.is_ours(name)
        }

    @cached_property
    def left_out(self) -> dict[str, str]:
        """The source's files and folders that cannot be mirrored, each with why."""
        strays = self.source.files.keys() - self.hashes.keys() - {INDEX_NAME}
        why = "its folder has the name of another source's mirror"
        return self.source.skipped | dict.fromkeys(sorted(strays), why)

    @cached_property
    def pruned(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for tombstone in self.tombstones:
            found.setdefault(tombstone.name, set()).update(tombstone.hashes)
        return found

    def is_pruned(self, name: str, version: str | None) -> bool:
        return version in self.pruned.get(name, ())

    @cached_property
    def gone(self) -> list[str]:
        """Claimed facts that have left the source."""
        missing = (name for name in self.own.claims if name not in self.hashes)
        kept = (name for name in missing if not self.is_pruned(name, self.own.claims[name]))
        return sorted(name for name in kept if not self.source.was_skipped(name))

    @cached_property
    def lost(self) -> list[str]:
        """The facts that went in a wipe. They stay lost however many new ones the agent writes."""
        # One fact going is a deletion, however few there are.
        is_most = len(self.gone) > max(1, len(self.own.claims) / 2)
        if is_most or (self.gone and self._shares_nothing_with_record()):
            return self.gone
        return sorted(set(self.gone).intersection(self.own.lost))

    @cached_property
    def is_newly_wiped(self) -> bool:
        return not set(self.lost).issubset(self.own.lost)

    def is_unrelated(self, name: str) -> bool:
        """After a wipe, a fact under an old name is a new fact, not a correction."""
        return self.is_newly_wiped or name in self.own.lost

    def _shares_nothing_with_record(self) -> bool:
        """A small memory, or one whose names the agent used again, shows its wipe only so."""
        if any(self.hashes.get(name) == claim for name, claim in self.own.claims.items()):
            return False
        old = {x for x in (self.own.index or "").splitlines() if x.strip() and x[0] != "#"}
        new = decode(self.source.files.get(INDEX_NAME, b"")).splitlines()
        return len(old) > 1 and old.isdisjoint(new)

    def claimants(self, name: str, version: str | None = None) -> list[str]:
        """The other machines that hold this fact, or this version of it."""
        held = ((machine, record.claims.get(name)) for machine, record in self.others.items())
        return [machine for machine, claim in held if claim and version in (None, claim)]

    def is_settled(self, name: str) -> bool:
        """The usual case, known without reading the copy: claimed, committed and unchanged."""
        ours, blob = self.hashes[name], self.committed.get(name)
        if self.own.claims.get(name) != ours or not blob or name not in self.on_disk:
            return False
        if name in self.pruned or name in self.conflicts:
            return False
        if name in self.own.withheld or name in self.own.lost:
            return False
        algorithm = "sha1" if len(blob) == len(ours) else "sha256"
        return blob == ours or blob == blob_id(self.source.files[name], algorithm)

    def state(self, name: str) -> State:
        ours, claim = self.hashes[name], self.own.claims.get(name)
        if self.is_pruned(name, ours):
            return State.PRUNED
        if self.committed.get(name) == ours and name in self.on_disk:
            return State.SAME
        copy = self.copy_hash(name)
        if self.machine in self.conflicts.get(name, ()) and copy != ours:
            return State.IN_CONFLICT
        if name not in self.on_disk:
            was_here = copy or (claim and not self.is_pruned(name, claim))
            return State.VANISHED if was_here else State.NEW
        if copy == ours:
            # Filters change a blob's id, and asking git would cost a process a fact.
            is_committed = (claim == ours and name in self.committed) or ours == digest(
                self.draft.read(self.path(name)) or b"\0"
            )
            return State.SAME if is_committed else State.CHANGED
        if ours == claim or (claim is None and self.claimants(name, ours)):
            return State.BEHIND
        if copy == claim:
            return State.DIVERGED if self.is_unrelated(name) else State.CHANGED
        if claim is None and not self.claimants(name):
            return State.INHERITED
        return State.DIVERGED

    def sides(self, name: str) -> list[str]:
        """Who holds each version in a conflict. "mirror" is a copy that no machine holds."""
        if name not in self.copies:  # one machine pruned it while another changed it
            return self.conflicts[name]
        holders = self.claimants(name) + [self.machine] * (name in self.own.claims)
        first = [machine for machine in holders if machine not in self.conflicts[name]]
        return [*(first or ["mirror"]), *self.conflicts[name]]

    def own_conflict_copy(self, name: str) -> str:
        return self.path(conflict_copy(name, self.machine))
