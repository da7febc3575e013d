"""Sets one agent memory against its mirror and says where each fact stands. It changes nothing.

`sync` and `restore` act on a survey and `check` reports it, so they cannot disagree.
"""

import datetime
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from vaultkit.gitsync.draft import blob_id, digest
from vaultkit.gitsync.versions import Versions
from vaultkit.graph.resolve import fold
from vaultkit.memory.comparing import say_the_same
from vaultkit.memory.copies import Copies
from vaultkit.memory.entry_lines import listed
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.layout import conflict_copy
from vaultkit.memory.record import SourceRecord
from vaultkit.memory.scope import is_about_one_machine
from vaultkit.memory.tombstones import Tombstone
from vaultkit.text import StandIn, decode, encode, stand_in


class State(Enum):
    """Where a fact that the agent holds stands."""

    SAME = auto()
    NEW = auto()
    CHANGED = auto()  # by the agent
    BEHIND = auto()  # only the copy changed
    DIVERGED = auto()  # both changed, or two machines hold different facts under one name
    IN_CONFLICT = auto()  # this machine's version is already a conflict copy
    VANISHED = auto()  # a claimed copy went with no prune
    INHERITED = auto()  # the copy is older than any record, and differs
    PRUNED = auto()
    RETRACTED = auto()  # another machine's agent deleted it


class Retraction(NamedTuple):
    """An agent's deletion of a fact, which the other machines' agents should follow."""

    machine: str
    day: str
    id: str


@dataclass
class SourceSurvey(Copies):
    machine: str
    own: SourceRecord
    others: dict[str, SourceRecord]  # by machine
    tombstones: dict[str, Tombstone]  # this source's, by path
    versions: Versions
    # The rest is filled in by `memory.baseline`, from what it learns of the folder's past.
    unrelated: set[str] = field(default_factory=set)  # texts not written on top of their claim
    gone_back: list[str] = field(default_factory=list)  # old texts that a backup brought back
    has_old_index: bool = False  # so has MEMORY.md

    @cached_property
    def hashes(self) -> dict[str, str]:
        """Map the agent's facts to their hashes. MEMORY.md is merged, so it is not one of them."""
        return {
            name: digest(data)
            for name, data in self.memory.files.items()
            if name != INDEX_NAME and self.is_ours(name)
        }

    @cached_property
    def left_out(self) -> dict[str, str]:
        """Map the agent's files and folders that cannot be mirrored to the reason."""
        strays = self.memory.files.keys() - self.hashes.keys() - {INDEX_NAME}
        why = "its folder has the name of another source's mirror"
        return self.memory.skipped | dict.fromkeys(sorted(strays), why)

    @cached_property
    def pruned(self) -> dict[str, set[str]]:
        """Map each pruned name to the versions that were pruned."""
        found: dict[str, set[str]] = {}
        for tombstone in self.tombstones.values():
            found.setdefault(tombstone.name, set()).update(tombstone.hashes)
        return found

    @cached_property
    def locked(self) -> StandIn | None:
        """Say why the copies are not the facts' text, as in a git-crypt clone that is locked."""
        for name in self.on_disk:
            claim = self.own.claims.get(name)
            if claim and claim == self.committed.get(name):
                continue  # it is this machine's own text, and need not be read
            with suppress(OSError):
                if found := stand_in(self.draft.working(self.path(name)) or b""):
                    return found
        return None

    @property
    def everyone(self) -> dict[str, SourceRecord]:
        return {self.machine: self.own, **self.others}

    @property
    def names(self) -> list[str]:
        """The facts that the mirror or the agent has."""
        return list(dict.fromkeys([*self.copies, *self.hashes]))

    def is_pruned(self, name: str, version: str | None) -> bool:
        return version in self.pruned.get(name, ())

    def missing(self) -> list[str]:
        """List the claimed facts that are not in the agent's folder."""
        absent = self.own.claims.keys() - self.hashes.keys()
        return sorted(name for name in absent if not self.memory.was_skipped(name))

    @cached_property
    def gone(self) -> list[str]:
        """List the missing facts that nobody had pruned or retracted already."""
        kept = (name for name in self.missing() if not self.is_pruned(name, self.own.claims[name]))
        return [name for name in kept if not self.retraction(name)]

    @cached_property
    def lost(self) -> list[str]:
        """List the facts that went in a wipe. They stay lost however many the agent adds."""
        # One fact going is a deletion, however few there are.
        is_most = len(self.gone) > max(1, len(self.own.claims) / 2) and not self._was_tidied()
        if is_most or self.memory.problem or (self.gone and self._shares_nothing_with_record()):
            return self.gone
        return sorted(set(self.gone).intersection(self.own.lost))

    @cached_property
    def is_newly_wiped(self) -> bool:
        return not set(self.lost).issubset(self.own.lost)

    def is_unrelated(self, name: str) -> bool:
        """Say whether the agent's text is a new fact under an old name, and not a correction."""
        return self.is_newly_wiped or name in self.own.lost or name in self.unrelated

    def claimants(self, name: str, version: str | None = None) -> list[str]:
        """List the other machines that hold this fact, or this version of it."""
        held = ((machine, record.claims.get(name)) for machine, record in self.others.items())
        return [machine for machine, claim in held if claim and version in (None, claim)]

    def is_vouched_for(self, name: str) -> bool:
        """Say whether any machine holds this fact, or is waiting to get it back."""
        return any(name in r.claims or name in r.awaited for r in self.everyone.values())

    def retractions(self, name: str) -> list[Retraction]:
        """List the deletions of a fact that no correction or `restore` has overruled."""
        found = [
            Retraction(machine, record.released[name], record.retraction_id(name))
            for machine, record in self.everyone.items()
            if name in record.released
        ]
        return [retraction for retraction in found if self._stands(name, retraction)]

    def retraction(self, name: str) -> Retraction | None:
        """Return the deletion that keeps a fact from this agent, if there is one."""
        for retraction in self.retractions(name):
            if retraction.machine == self.machine or not self.is_local(name):
                return retraction
        return None

    def is_local(self, name: str) -> bool:
        """Say whether the copy is a fact about one machine."""
        return is_about_one_machine(name, self.copy(name) or b"")

    def is_another_machines(self, name: str) -> bool:
        """Say whether the copy is a fact about another machine, which this agent must not get."""
        if not self.is_local(name):
            return False
        version = self.copy_hash(name)
        if version == self.own.claims.get(name):
            return False
        is_held_here = name in self.own.claims or name in self.own.awaited
        if not is_held_here:
            return True
        # A correction made in the vault, which no machine claims, is for whoever holds the fact.
        return name in self.hashes and bool(self.claimants(name, version))

    def has_own_conflict(self, name: str) -> bool:
        return self.machine in self.conflicts.get(name, ())

    def own_conflict_copy(self, name: str) -> str:
        return self.path(conflict_copy(name, self.machine))

    def is_settled(self, name: str) -> bool:
        """Say, without reading the copy, whether a fact is claimed, committed and unchanged."""
        ours, blob = self.hashes[name], self.committed.get(name)
        if self.own.claims.get(name) != ours or not blob or name not in self.on_disk:
            return False
        if name in self.pruned or name in self.conflicts:
            return False
        if name in self.own.withheld or name in self.own.lost:
            return False
        algorithm = "sha1" if len(blob) == len(ours) else "sha256"
        return blob == ours or blob == blob_id(self.memory.files[name], algorithm)

    def is_index_settled(self) -> bool:
        """Say, without reading the copy, whether MEMORY.md is committed as the agent has it."""
        ours = self.memory.files.get(INDEX_NAME)
        if ours is None or self.pruned or INDEX_NAME in self.own.withheld:
            return False
        is_committed = self.committed.get(INDEX_NAME) == blob_id(ours)
        return is_committed and INDEX_NAME in self.on_disk and decode(ours) == self.own.index

    def state(self, name: str) -> State:
        """Say where one of the agent's facts stands."""
        if self.is_pruned(name, self.hashes[name]):
            return State.PRUNED
        state = self._compared_with_copy(name)
        if state not in (State.SAME, State.BEHIND):
            return state
        if retraction := self.retraction(name):
            is_learned_again = retraction.machine == self.machine and name not in self.own.claims
            return state if is_learned_again else State.RETRACTED
        if state is State.BEHIND and self.is_another_machines(name):
            return State.DIVERGED
        return state

    def sides(self, name: str) -> list[str]:
        """List who holds each version in a conflict. "mirror" is a copy that no machine holds."""
        if name not in self.copies:  # one machine pruned it while another changed it
            return self.conflicts[name]
        holders = [m for m, record in self.everyone.items() if name in record.claims]
        first = sorted(machine for machine in holders if machine not in self.conflicts[name])
        return [*(first or ["mirror"]), *self.conflicts[name]]

    def was_mirrored(self, name: str, version: str) -> bool:
        """Say whether a text was ever committed as this fact, or as our conflict copy of it."""
        paths = (self.path(name), self.own_conflict_copy(name))
        return any(self.versions.has(path, version) for path in paths)

    def claimed_text(self, name: str) -> bytes | None:
        """Return the text that this machine last mirrored, from the vault's history."""
        claim = self.own.claims.get(name)
        return self.versions.find(self.path(name), claim) if claim else None

    def _compared_with_copy(self, name: str) -> State:
        ours, claim = self.hashes[name], self.own.claims.get(name)
        if self.committed.get(name) == ours and name in self.on_disk:
            return State.SAME
        copy = self.copy_hash(name)
        if self.has_own_conflict(name) and copy != ours:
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
        if copy == claim and not self.is_unrelated(name):
            return State.CHANGED
        return self._both_differ(name)

    def _both_differ(self, name: str) -> State:
        """Look past Claude Code's stamps, which are no change to what a fact says."""
        ours, copy = self.memory.files[name], self.copy(name)
        if say_the_same(ours, copy):
            return State.CHANGED
        if name not in self.own.claims:
            is_known = self.claimants(name) or name in self.own.awaited
            return State.DIVERGED if is_known else State.INHERITED
        claimed = self.claimed_text(name)
        if say_the_same(claimed, ours):
            return State.BEHIND
        if say_the_same(claimed, copy) and not self.is_unrelated(name):
            return State.CHANGED
        return State.DIVERGED

    def _stands(self, name: str, retraction: Retraction) -> bool:
        """Say whether a deletion still counts. A correction made elsewhere outlives it."""
        if any(retraction.id in record.overruled for record in self.everyone.values()):
            return False
        deleted = retraction.id.partition(":")[0]
        if not deleted:  # an older record, which gives only the day
            edited = self.versions.last_edit(self.path(name))
            return edited is None or edited <= datetime.date.fromisoformat(retraction.day)
        if self.copy_hash(name) in (deleted, None):
            return True
        return say_the_same(self.versions.find(self.path(name), deleted), self.copy(name))

    def _was_tidied(self) -> bool:
        """Say whether the agent took the gone facts out of its index, and kept others as they were.

        A wipe leaves no fact behind, and a mishap with the files leaves their entries.
        """
        index = self.memory.files.get(INDEX_NAME)
        if index is None or not self._keeps_a_claimed_text():
            return False
        unlisted = listed(encode(self.own.index or "")) - listed(index)
        return all(fold(name) in unlisted for name in self.gone)

    def _keeps_a_claimed_text(self) -> bool:
        return any(self.hashes.get(name) == claim for name, claim in self.own.claims.items())

    def _shares_nothing_with_record(self) -> bool:
        """Spot the wipe of a small memory, or of one whose names the agent has used again."""
        if self._keeps_a_claimed_text():
            return False
        old = {x for x in (self.own.index or "").splitlines() if x.strip() and x[0] != "#"}
        new = decode(self.memory.files.get(INDEX_NAME, b"")).splitlines()
        return len(old) > 1 and old.isdisjoint(new)
