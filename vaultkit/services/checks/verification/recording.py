"""Makes a review of each passage that got verdicts, and stores it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from vaultkit.content.memory.receipts import (
    FALSE,
    TEAM_FOLDER,
    Claim,
    ReceiptFile,
    Review,
    file_name,
    local_folder,
    notes_quoted,
    read_receipts,
)
from vaultkit.core.base.cache import digest_of
from vaultkit.core.base.config import CONFIG_NAME
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import file_error, locked, private_folder, write_atomic
from vaultkit.core.base.machine import load_machine, state_folder
from vaultkit.core.base.statefile import Damaged
from vaultkit.core.git.draft import writable
from vaultkit.core.git.privacy import plainly_tracked
from vaultkit.core.projects.project import Project
from vaultkit.services.checks.verification.project_notes import (
    ProjectNotes,
    StoredReview,
    is_about_the_project,
    unreadable_receipts,
)
from vaultkit.services.checks.verification.states import ReviewedPassage

_LOCK_SECONDS = 30.0


@dataclass
class Recorder:
    """Collects reviews, which count at once for their passages. `save` then writes them."""

    has_mirrored: bool = False  # a saved review is of a project that the vault mirrors
    _reviews: dict[ReviewedPassage, StoredReview] = field(default_factory=dict)
    _places: dict[int, "_Places"] = field(default_factory=dict)

    def record(self, one: ReviewedPassage, claims: Iterable[Claim], is_whole: bool) -> None:
        """Add verdicts to a passage's earlier ones, and note that its present text was read."""
        passage, address = one.passage, one.passage.note.address
        earlier = [*one.stored, *one.notes.reviews.get(address, ())]
        serial = max((stored.review.serial for stored in earlier), default=0) + 1
        new = {claim.says: claim._replace(serial=serial) for claim in claims}
        # A false claim stays after its words have gone, in case an old copy brings them back.
        kept = [
            claim._replace(is_gone=claim not in one.claims)
            for claim in one.verdicts
            if (claim.verdict == FALSE or claim in one.claims)
            and not any(claim.says in says for says in new)
        ]
        review = Review(
            passage.heading,
            passage.digest,
            passage.line_digests,
            serial,
            is_whole,
            [*kept, *new.values()],
        )
        places = self._places.setdefault(id(one.notes), _Places(one.notes))
        is_team = places.is_for_team(address, review)
        stored = StoredReview(_id_for(one), review, "repository" if is_team else "machine")
        self._reviews[one] = stored
        one.add(stored)

    def save(self) -> list[Path]:
        """Write the reviews, and return the files that changed in a team's repository."""
        if not self._reviews:
            return []
        by_file: dict[Path, ReceiptFile] = {}
        team = set()
        for one, stored in self._reviews.items():
            address = one.passage.note.address
            file = self._places[id(one.notes)].file_for(address, stored.is_team)
            by_file.setdefault(file, ReceiptFile(address, {})).reviews[stored.id] = stored.review
            if stored.is_team:
                team.add(file)
        try:
            with locked(private_folder(state_folder()) / "locks" / "receipts", _LOCK_SECONDS):
                texts = {file: _merged(file, new).to_bytes() for file, new in by_file.items()}
                for file, data in texts.items():
                    file.parent.mkdir(parents=True, exist_ok=True)
                    write_atomic(file, data)
        except OSError as error:
            raise file_error("cannot-write", "The receipts cannot be saved.", error) from error
        self.has_mirrored |= any(
            one.notes.memory.mirror and not stored.is_team for one, stored in self._reviews.items()
        )
        self._reviews.clear()
        return sorted(team)


def _id_for(one: ReviewedPassage) -> str:
    """Return the id of the review to replace, unless another section may need that one too."""
    own = [stored for stored in one.stored if stored.id not in one.shared_ids]
    if own:
        return max(own, key=lambda stored: stored.review.serial).id
    return one.passage.digest[:12]


def _merged(file: Path, new: ReceiptFile) -> ReceiptFile:
    """Add reviews to a stored file, keeping what another agent has saved since they were begun."""
    try:
        stored = read_receipts(file)
    except FileNotFoundError:
        return new
    except Damaged as error:
        raise VaultkitError("bad-file", *unreadable_receipts(file, error)) from error
    reviews = dict(stored.reviews)
    for id, review in new.reviews.items():
        old = reviews.get(id)
        if old and old.serial >= review.serial:
            id = f"{id[:12]}-{digest_of(review)[:3].hex()}"
        reviews[id] = review
    return ReceiptFile(new.note, reviews)


@dataclass
class _Places:
    """Where one project's receipts are written."""

    notes: ProjectNotes

    def is_for_team(self, address: str, review: Review) -> bool:
        is_own = is_about_the_project(address, review)
        return is_own and notes_quoted(address, review) <= self._team_files

    def file_for(self, address: str, is_team: bool) -> Path:
        root = self.notes.root
        if is_team:
            return writable(root, f"{TEAM_FOLDER}/{file_name(address, self._machine)}")
        return local_folder(root) / file_name(address, self._remote)

    @cached_property
    def _team_files(self) -> set[str]:
        """The notes that git tracks, if the project has asked to keep its receipts."""
        root = self.notes.root
        # A vault has a folder of the same name for its own records.
        is_asked = (root / TEAM_FOLDER).parent.is_dir() and not (root / CONFIG_NAME).exists()
        if not is_asked:
            return set()
        return plainly_tracked(root, (note.address for note in self.notes.by_label.values()))

    @cached_property
    def _machine(self) -> str:
        return load_machine().name

    @cached_property
    def _remote(self) -> str:
        return Project.at(self.notes.root).remote
