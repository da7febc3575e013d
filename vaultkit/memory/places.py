"""Finds each mirrored project on this machine: by its remote, and by its path if it has none."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from vaultkit.checkouts import fingerprint
from vaultkit.context import Context
from vaultkit.files import within
from vaultkit.gitsync.versions import first_commit
from vaultkit.memory.claude.locate import slug
from vaultkit.memory.claude.settings import expand
from vaultkit.memory.folder import SECONDS, MemoryFolder, unreadable
from vaultkit.memory.layout import HOME_SOURCE, mirror_folder, source_keys
from vaultkit.memory.ledger import Ledger
from vaultkit.memory.record import Records, SourceRecord
from vaultkit.memory.visited import known_folders
from vaultkit.projects.addresses import is_same_remote
from vaultkit.projects.project import Project

# Follows the path in the name of a source whose path another project's source already has.
REMOTE_MARK = " @"


@dataclass
class Place:
    """One source, and where its project is on this machine."""

    source: str  # as `sources` names it
    key: str  # as records and tombstones name it
    folder: str  # in the vault
    path: str  # the portable path at which this machine last had it, or expects it
    remotes: list[str]  # every remote that a machine has known it by
    paths: list[str]  # every path at which a machine has had it
    is_known_here: bool  # this machine has recorded it, or chosen it with `init`
    fingerprint: str = ""  # of the checkout that this machine last had
    first_commit: str = ""  # of that checkout
    checkout: Project | None = None
    occupant: Project | None = None  # what is at `path`, which may be another project
    failure: MemoryFolder | None = None  # set when `path` could not be looked at
    merged_into: "Place | None" = field(default=None, repr=False)  # an earlier source for it
    is_stopped: bool = False  # its memory is neither published nor restored here
    is_waiting: bool = False  # that is for lack of consent, and not because it was excluded

    @property
    def is_excluded(self) -> bool:
        return self.is_stopped and not self.is_waiting

    @property
    def project(self) -> Project:
        """Return the project whose memory this is: its checkout, or else just its path."""
        return self.checkout or Project.recorded(self.path)

    @property
    def root(self) -> Path:
        """Return the project's folder here, or the one where it is expected."""
        return expand(self.checkout.path if self.checkout else self.path)

    @property
    def is_home(self) -> bool:
        return self.source == HOME_SOURCE

    @property
    def may_have_memory(self) -> bool:
        """Say whether the memory at `root` is this project's, and not that of another one there."""
        return self.checkout is not None or self.occupant is None

    def recorded_root(self, own: SourceRecord) -> Path:
        """Return the project's folder as this machine's record last had it."""
        return expand((own.paths or self.paths[:1])[-1])

    def has_remote(self, remotes: Iterable[str]) -> bool:
        """Say whether any of these addresses is one that the project has been known by."""
        return any(is_same_remote(one, known) for one in remotes for known in self.remotes)

    def is_continued_by(self, project: Project) -> bool:
        """Say whether a checkout is the one that this machine had, or has the same history."""
        folder = expand(project.path)
        if self.fingerprint and self.fingerprint == fingerprint(folder):
            return True
        return bool(self.first_commit) and self.first_commit == first_commit(folder)

    def is_at(self, project: Project) -> bool:
        """Say whether the source mirrors the memory of this project on this machine."""
        if self.checkout:
            return self.checkout.path == project.path
        return self.occupant is None and expand(self.path) == expand(project.path)


def find_places(context: Context, records: Records, ledger: Ledger) -> list[Place]:
    """Return a place for each source, in the order of the settings."""
    recorded = {key for record in records.readable.values() for key in record.sources}
    keys = source_keys(context.settings.sources, recorded)
    places = {}
    for source, key in keys.items():
        if key not in places:
            places[key] = _expected(context, records, ledger, source, key)
    found = list(places.values())
    for place in found:
        _look_at_path(place)
    _search_known_folders(found, ledger)
    _accept_renamed_remotes(found)
    _merge_duplicates(found, records)
    for place in found:
        _apply_consent(context, place)
    return found


def note_place(place: Place, own: SourceRecord, ledger: Ledger) -> Project | None:
    """Record where the project is and its remote, by which other machines find their checkout."""
    checkout = place.checkout
    if checkout is None or place.is_home:
        return None
    own.paths = _ending_with(own.paths, checkout.path)
    own.first_commit = own.first_commit or first_commit(place.root)
    if checkout.remote:
        own.remotes = _ending_with(own.remotes, checkout.remote)
    if place.source in ledger.chosen:
        ledger.chosen[place.source] = checkout.path
    if mark := fingerprint(place.root):
        ledger.checkouts[place.key] = mark
    return checkout


def _ending_with(items: list[str], last: str) -> list[str]:
    return [*(item for item in items if item != last), last]


def _apply_consent(context: Context, place: Place) -> None:
    """Ask about the project that was found here, since the vault decides what a source leads to."""
    is_named_out = place.source in context.consent.excluded
    if not is_named_out and context.accepts(place.project):
        place.is_stopped = place.is_waiting = bool(context.remote_problem)
    else:
        place.is_stopped = True
        place.is_waiting = not (is_named_out or context.keeps_private(place.project))


def _expected(context: Context, records: Records, ledger: Ledger, source: str, key: str) -> Place:
    everyone = records.of_source(key)
    own = everyone.get(context.machine.name, SourceRecord())
    written_path, _, written_remote = source.partition(REMOTE_MARK)
    remotes = [remote for record in everyone.values() for remote in record.remotes]
    paths = [path for record in everyone.values() for path in record.paths]
    return Place(
        source,
        key,
        mirror_folder(context.settings, key),
        path=ledger.chosen.get(source) or (own.paths or [written_path])[-1],
        remotes=list(dict.fromkeys(filter(None, [written_remote, *remotes]))),
        paths=list(dict.fromkeys([written_path, *paths])),
        fingerprint=ledger.checkouts.get(key, ""),
        first_commit=own.first_commit,
        is_known_here=bool(own.claims or own.paths) or source in ledger.chosen,
    )


def _look_at_path(place: Place) -> None:
    """Take the folder at the expected path, unless its remote shows that it is another project."""
    try:
        found = within(SECONDS, partial(_project_at, expand(place.path)))
    except (OSError, ValueError) as error:
        place.failure = unreadable(expand(place.path), error)
        return
    place.occupant = found
    if found is None:
        return
    if place.is_home or not found.remote or not place.remotes or place.has_remote(found.remotes):
        place.checkout = found


def _project_at(folder: Path) -> Project | None:
    return Project.at(folder) if folder.is_dir() else None


def _search_known_folders(places: list[Place], ledger: Ledger) -> None:
    """Find projects that are at another path here than on other machines, or were moved."""
    sought = [
        place
        for place in places
        if not (place.checkout or place.failure)
        and (place.remotes or place.key in ledger.checkouts)
    ]
    if not sought:
        return
    unused = _unused_checkouts(places)
    for place in sought:
        mark = ledger.checkouts.get(place.key)
        same = [found for found in unused if mark and fingerprint(expand(found.path)) == mark]
        same += [found for found in unused if place.has_remote([found.remote])]
        if same:
            place.checkout = same[0]
            unused.remove(same[0])


def _unused_checkouts(places: list[Place]) -> list[Project]:
    used = {place.root for place in places if place.checkout}
    found: dict[str, Project] = {}

    def look() -> None:
        for folder in known_folders({slug(os.path.realpath(root)) for root in used}):
            with suppress(OSError, ValueError):
                project = None if folder in used else _project_at(folder)
                if project and expand(project.path) not in used:
                    found.setdefault(project.path, project)

    with suppress(TimeoutError):  # a dead mount leaves those that were found before it
        within(SECONDS, look)
    return list(found.copy().values())


def _accept_renamed_remotes(places: list[Place]) -> None:
    """Keep a project at its old path, if only its remote has changed."""
    used = {place.checkout.path for place in places if place.checkout}
    for place in places:
        found = place.occupant
        if not found or place.checkout or not place.is_known_here or found.path in used:
            continue
        # An unrelated repository may have taken the path, and its memory must not be published.
        if place.is_continued_by(found) or not (place.fingerprint or place.first_commit):
            place.checkout = found


def _merge_duplicates(places: list[Place], records: Records) -> None:
    """Give a checkout to the earlier of two sources that machines added for one remote."""
    absent = [place for place in places if place.remotes and not place.checkout]
    for first in absent:
        for second in places[places.index(first) + 1 :]:
            found = second.checkout
            if first.checkout or second.is_home or not found:
                continue
            if first.has_remote([found.remote]) and not _are_two_clones(first, second, records):
                first.checkout, second.checkout, second.merged_into = found, None, first


def _are_two_clones(first: Place, second: Place, records: Records) -> bool:
    """Say whether one machine has a checkout for each, and so has two memories for the remote."""
    firsts, seconds = records.of_source(first.key), records.of_source(second.key)
    pairs = ((firsts[m].paths, seconds[m].paths) for m in firsts.keys() & seconds.keys())
    return any(one and other and one[-1] != other[-1] for one, other in pairs)
