"""Makes a review of each passage that got verdicts, and stores it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from vaultkit.content.memory.receipts import (
    TEAM_FOLDER,
    Claim,
    ReceiptFile,
    Review,
    file_name,
    local_folder,
    read_receipts,
)
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import file_error, locked, private_folder, write_atomic
from vaultkit.core.base.machine import load_machine, state_folder
from vaultkit.core.base.statefile import Damaged
from vaultkit.core.git.draft import writable
from vaultkit.core.projects.project import Project
from vaultkit.services.checks.verification.passages import line_digest
from vaultkit.services.checks.verification.project_notes import (
    StoredReview,
    unreadable_receipts,
)
from vaultkit.services.checks.verification.states import ReviewedPassage

_LOCK_SECONDS = 30.0
_MOST_SEEN = 200  # an older review counts again, which at worst brings back a false claim


@dataclass
class Recorder:
    """Collects reviews, which count at once for their passages. `save` then writes them."""

    has_mirrored: bool = False  # a saved review is of a project that the vault mirrors
    _reviews: dict[ReviewedPassage, StoredReview] = field(default_factory=dict)

    def record(self, one: ReviewedPassage, claims: Iterable[Claim], is_whole: bool) -> None:
        """Add verdicts to a passage's earlier ones, and note that its present text was read."""
        passage, new = one.passage, {claim.says: claim for claim in claims}
        kept = [old for old in one.claims if not any(_replaces(one, c, old) for c in new.values())]
        stamps = [stamp for s in one.stored for stamp in s.review.seen]
        stamps += (stored.review.stamp for stored in one.stored)
        review = Review(
            heading=line_digest(passage.heading),
            digest=passage.digest,
            lines=passage.line_digests,
            stamp=os.urandom(4).hex(),
            seen=list(dict.fromkeys(reversed(stamps)))[:_MOST_SEEN][::-1],
            is_whole=is_whole,
            has_project=bool(one.projects) or any(claim.repo for claim in new.values()),
            claims=[*kept, *new.values()],
        )
        # It takes the place of an earlier review, unless another section may need that one too.
        ids = (stored.id for stored in one.latest if stored.id not in one.shared_ids)
        is_team = one.notes.is_for_team(passage.note.address, review)
        stored = StoredReview(min(ids, default=review.stamp), review, is_team)
        self._reviews[one] = stored
        one.add(stored)

    def save(self) -> list[Path]:
        """Write the reviews, and return the files that changed in a team's repository."""
        if not self._reviews:
            return []
        by_file: dict[Path, ReceiptFile] = {}
        team = set()
        remote_of, machine = cache(lambda root: Project.at(root).remote), load_machine().name
        for one, stored in self._reviews.items():
            address = one.passage.note.address
            root = one.notes.root
            if stored.is_team:
                name = file_name(address, f"{machine} {stored.id}")
                team.add(file := writable(root, f"{TEAM_FOLDER}/{name}"))
            else:
                file = local_folder(root) / file_name(address, remote_of(root))
            by_file.setdefault(file, ReceiptFile(address, {})).reviews[stored.id] = stored.review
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


def _replaces(one: ReviewedPassage, new: Claim, old: Claim) -> bool:
    """Say whether a verdict is on the same words as an earlier one, or on words around them."""
    if new.says == old.says:
        return True
    if old.says not in new.says:
        return False
    around, places = one.passage.occurrences(new.says), one.places(old)
    own = [place for place in places if place.note is one.passage.note] or places
    return bool(own) and all(
        any(a.note is p.note and a.start <= p.start and p.end <= a.end for a in around) for p in own
    )


def _merged(file: Path, new: ReceiptFile) -> ReceiptFile:
    """Add reviews to a stored file, keeping what another agent has saved since they were begun."""
    try:
        stored = read_receipts(file)
    except FileNotFoundError:
        return new
    except Damaged as error:
        raise VaultkitError("bad-file", *unreadable_receipts(file, error)) from error
    return stored.updated(new.reviews)
