"""Joins each passage with its reviews, replays their receipts, and gives its state."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from vaultkit.content.memory.claude.settings import expand
from vaultkit.content.memory.receipts import FALSE, IN_MEMORY, PAST, TRUE, Claim
from vaultkit.core.base.checkouts import checkout_top
from vaultkit.core.base.files import home_relative
from vaultkit.core.base.results.checks import STATES, State
from vaultkit.core.base.text import one_line
from vaultkit.core.git.runner import GitError
from vaultkit.services.checks.finding import codes_about_words
from vaultkit.services.checks.loaded import LoadedFile, is_note_path
from vaultkit.services.checks.standing import MemoryTexts, StandingNotes
from vaultkit.services.checks.verification.passages import Occurrence, Passage, line_digest
from vaultkit.services.checks.verification.project_notes import ProjectNotes, StoredReview
from vaultkit.services.checks.verification.proofs import Break, Position, Receipt, check_stored


@dataclass(eq=False)
class ReviewedPassage:
    """A passage with the reviews that belong to it, which may be none."""

    passage: Passage
    notes: ProjectNotes
    stored: list[StoredReview] = field(default_factory=list)
    shared_ids: set[str] = field(default_factory=set)  # of reviews that others have too
    # By a claim's words: why one of its receipts does not hold. `Verification.replay` sets it.
    breaks: dict[str, Break] = field(default_factory=dict)
    # The false words whose proof holds on another branch, or at a later commit, and not here.
    false_elsewhere: set[str] = field(default_factory=set)

    @property
    def note(self) -> str:
        return self.passage.note.label

    @property
    def lines(self) -> tuple[int, int]:
        return self.passage.lines

    @property
    def state(self) -> State:
        if not self.stored:
            return "unreviewed"
        if self.false_claims:
            return "false"
        if self.breaks or self.false_elsewhere or not self.is_read:
            return "due"
        return "verified" if any(c.verdict == TRUE for c in self.claims) else "uncheckable"

    @property
    def is_read(self) -> bool:
        """Whether this very text was reviewed, with no claim rejected."""
        reviews = (stored.review for stored in self.latest)
        return any(one.is_whole and one.digest == self.passage.digest for one in reviews)

    @cached_property
    def latest(self) -> list[StoredReview]:
        """The reviews that no other has replaced. There are several if each was made unaware."""
        seen = {stamp for stored in self.stored for stamp in stored.review.seen}
        return [stored for stored in self.stored if stored.review.stamp not in seen]

    @cached_property
    def claims(self) -> list[Claim]:
        """The verdicts whose words stand in the passage. Where two disagree, false wins."""
        found: dict[str, Claim] = {}
        for stored in sorted(self.latest, key=lambda stored: stored.review.stamp):
            for claim in stored.review.claims:
                if claim.says not in found or claim.verdict == FALSE:
                    found[claim.says] = claim
        return [
            claim
            for claim in found.values()
            if claim.says in self.passage.folded and (claim.verdict != FALSE or self.places(claim))
        ]

    @property
    def false_claims(self) -> list[Claim]:
        """Those proved false. A proof that has broken proves nothing any more.

        Agent memory serves every branch, but a project's file is false only by its own code.
        """
        is_memory = self.passage.note.address.startswith(IN_MEMORY)
        return [
            claim
            for claim in self.claims
            if claim.verdict == FALSE
            and (claim.says not in self.breaks or self.breaks[claim.says].is_unknown)
            and (is_memory or claim.says not in self.false_elsewhere)
        ]

    @property
    def is_elsewhere(self) -> bool:
        """Whether the code that it speaks of is not on this machine."""
        if not self.notes.is_home:
            return not self.notes.is_here
        is_absent = any(claim.repo for claim in self.claims) or (
            self.notes.standing.names_absent_project(self.passage.text)
        )
        return is_absent and not self.projects

    @cached_property
    def projects(self) -> list[Path]:
        """The checkouts on this machine that it speaks of."""
        if not self.notes.is_home:
            return [self.notes.root] if self.notes.is_here else []
        reviewed = filter(None, map(self.checkout_of, self.claims))
        named = self.notes.standing.named_projects(self.passage.text)
        return list(dict.fromkeys([*reviewed, *named]))

    @property
    def project(self) -> Path | None:
        return self.projects[0] if self.projects else None

    @property
    def is_private(self) -> bool:
        """Whether it has a review that is on this machine alone."""
        shared = [stored.review for stored in self.stored if stored.place != "machine"]
        return any(stored.review not in shared for stored in self.latest)

    @property
    def awaits_team(self) -> bool:
        """Whether its review belongs in the repository's folder, and was made before that was."""
        address = self.passage.note.address
        return not any(stored.is_team for stored in self.latest) and any(
            self.notes.is_for_team(address, stored.review) for stored in self.latest
        )

    def places(self, claim: Claim) -> list[Occurrence]:
        return self.passage.occurrences(claim.says, claim.correction)

    def is_as_judged(self, claim: Claim) -> bool:
        """Say whether the lines that hold false words are those that the reviewer read."""
        return all(place.line_digests.issubset(claim.lines) for place in self.places(claim))

    def checkout_of(self, claim: Claim) -> Path | None:
        """Return the checkout that a claim's proofs are in, or None if it is not here."""
        if not self.notes.is_home:
            return self.notes.root if self.notes.is_here else None
        if claim.repo is None:
            return None
        # The machine that reviewed it may keep the project at another path.
        for place in self.notes.standing.sources:
            if claim.repo in place.paths:
                return place.root if place.checkout else None
        top = expand(claim.repo)
        return top if top.is_dir() and checkout_top(top) == top else None

    def add(self, stored: StoredReview) -> None:
        """Take in a review that was just made."""
        self.stored = [*self.stored, stored]
        self.become(self.passage)

    def become(self, passage: Passage) -> None:
        """Go on with the passage's corrected text."""
        self.passage = passage
        for outdated in ("latest", "claims", "projects"):
            vars(self).pop(outdated, None)
        standing = {claim.says for claim in self.claims}
        self.breaks = {says: why for says, why in self.breaks.items() if says in standing}


@dataclass
class Verification:
    """The passages of some standing notes, and what is known about each."""

    standing: StandingNotes
    # What could not be read or replayed, each with what to do about it.
    problems: list[tuple[str, str]] = field(default_factory=list)
    _joined: dict[int, list[ReviewedPassage]] = field(default_factory=dict)

    @cached_property
    def projects(self) -> list[ProjectNotes]:
        """Each project's notes. Files that lie outside their project go with the home folder's."""
        standing, home = self.standing, Path.home()
        memories = list(standing.all_memories)
        roots = {memory.project for memory in memories}
        lacking = (top for top in standing.project_instructions if top not in roots)
        memories += (MemoryTexts(top, None, {}, None, None, {}) for top in lacking)
        found = [ProjectNotes(standing, memory, []) for memory in memories]
        shared = next((notes for notes in found if notes.is_home), None)
        if shared is None:
            shared = ProjectNotes(standing, MemoryTexts(home, None, {}, None, None, {}), [])
            found.append(shared)
        seen: set[str] = set()

        def give(notes: ProjectNotes, files: Iterable[LoadedFile]) -> None:
            for file in files:
                if (real := os.path.realpath(file.path)) not in seen:
                    seen.add(real)
                    (notes if file.path.is_relative_to(notes.root) else shared).files.append(file)

        for notes in sorted(found, key=lambda notes: -len(notes.root.parts)):
            give(notes, standing.project_instructions.get(notes.root, ()))
        give(shared, standing.user_instructions)
        return found

    @cached_property
    def passages(self) -> list[ReviewedPassage]:
        """Every passage in the scope that can be held against its code here, or is false."""
        unreviewed = (notes for notes in self.projects if not notes.reviews)
        found = self.reviewed_notes + self._in_scope(unreviewed)
        return [one for one in found if one.false_claims or not one.is_elsewhere]

    @cached_property
    def reviewed_notes(self) -> list[ReviewedPassage]:
        """The passages of the projects that have any review, with their receipts replayed."""
        found = self._in_scope(notes for notes in self.projects if notes.reviews)
        self.problems += (problem for notes in self.projects for problem in notes.problems)
        self.replay(found)
        return found

    @cached_property
    def named_labels(self) -> set[str]:
        """The notes of a scope that covers only a few."""
        standing = self.standing
        facts = (standing.label_of(*fact) for fact in standing.named_facts.values())
        return {*facts, *map(standing.label, standing.files or ())}

    @property
    def coverage(self) -> dict[str, int]:
        return coverage_of(self.passages)

    def passages_of(self, notes: ProjectNotes) -> list[ReviewedPassage]:
        """Return all of one project's passages. Their receipts may not have been replayed."""
        if id(notes) not in self._joined:
            self._joined[id(notes)] = join_reviews(notes)
        return self._joined[id(notes)]

    def add(self, notes: ProjectNotes, file: LoadedFile) -> None:
        """Take in a document that has no review yet."""
        self.passages_of(notes).extend(ReviewedPassage(one, notes) for one in notes.add(file))

    def settles(self, code: str, label: str | None, line: int | None, target: str | None) -> bool:
        """Say whether a review has answered a rule's finding.

        Words marked `past` need not be true now, and what was read needs no review.
        """
        for one in self._by_label.get(label or "", ()):
            if not one.passage.covers(label, line):
                continue
            if code == "needs-review" and one.is_read:
                return True
            if line and code in codes_about_words():
                return _is_past(one, label, line, target or "")
        return False

    def replay(self, passages: Iterable[ReviewedPassage]) -> None:
        """Hold each receipt against its project's working tree."""
        by_checkout: dict[Path | None, list[tuple[ReviewedPassage, Claim]]] = {}
        for one in passages:
            one.breaks, one.false_elsewhere = {}, set()
            for claim in one.claims if one.stored else ():
                if claim.proofs:
                    by_checkout.setdefault(one.checkout_of(claim), []).append((one, claim))
        for top, claims in by_checkout.items():
            # A false claim is replayed twice, the second time with no excuse for the branch.
            asked = [(one, claim, any(s.is_team for s in one.latest)) for one, claim in claims]
            strict = [(one, claim, True) for one, claim in claims if claim.verdict == FALSE]
            breaks = iter(self._breaks(top, [row[1:] for row in (*asked, *strict)]))
            for one, claim, _ in asked:
                if found := [each for _ in claim.proofs if (each := next(breaks))]:
                    one.breaks[claim.says] = min(found, key=lambda each: each.is_unknown)
            for one, claim, _ in strict:
                own = [next(breaks) for _ in claim.proofs]
                if any(own) and claim.says not in one.breaks:
                    one.false_elsewhere.add(claim.says)

    def _breaks(self, top: Path | None, claims: list[tuple[Claim, bool]]) -> list[Break | None]:
        """Return what has broken each proof, in order. Each claim is a team's or is not."""
        from vaultkit.services.checks.verification.replay import Checkout  # slow to import

        count = sum(len(claim.proofs) for claim, _ in claims)
        if top is None:
            return [Break("Its project is not on this machine.", is_unknown=True)] * count
        try:
            receipts = [
                Receipt(check_stored(proof), position, is_team)
                for claim, is_team in claims
                for position in [Position(**claim.at)]
                for proof in claim.proofs
            ]
            checkout = Checkout(top, is_note_path)
            # A few notes are checked while an agent waits, so a cached answer must need no git.
            cached = checkout.last_replayed(receipts) if self.standing.files is not None else None
            return checkout.replay(receipts) if cached is None else cached
        except (GitError, ValueError, TypeError) as error:
            is_git = isinstance(error, GitError)
            cause = f"Git failed: {error}." if is_git else f"One is damaged: {error}."
            fix = "Correct what git names." if is_git else "Restore its file, or delete it."
            message = f"The receipts of {home_relative(top)} were not replayed. {cause}"
            self.problems.append((message, fix))
            return [Break(message, is_unknown=True)] * count

    def _in_scope(self, projects: Iterable[ProjectNotes]) -> list[ReviewedPassage]:
        standing = self.standing
        found = [one for notes in projects for one in self.passages_of(notes)]
        if standing.files is not None:
            named = self.named_labels
            return [
                one for one in found if any(e.note.label in named for e in one.passage.excerpts)
            ]
        if project := standing.project:
            loaded = {file.path for file in standing.project_instructions.get(project, ())}
            return [
                one
                for one in found
                if one.notes.root == project
                or one.passage.note.file in loaded
                or project in one.projects
            ]
        return found

    @cached_property
    def _by_label(self) -> dict[str, list[ReviewedPassage]]:
        """The passages that have a review, by each note in which they have a line."""
        found: dict[str, list[ReviewedPassage]] = {}
        for notes in self.projects:
            for one in self.passages_of(notes) if notes.reviews else ():
                labels = {excerpt.note.label for excerpt in one.passage.excerpts}
                for label in labels if one.stored else ():
                    found.setdefault(label, []).append(one)
        return found


def coverage_of(passages: Iterable[ReviewedPassage]) -> dict[str, int]:
    """Count passages by state."""
    counts = Counter(one.state for one in passages)
    return {state: counts[state] for state in STATES}


def join_reviews(notes: ProjectNotes) -> list[ReviewedPassage]:
    """Give each of a project's reviews to the passages that it is about."""
    found = [ReviewedPassage(passage, notes) for passage in notes.passages]
    by_address: dict[str, list[ReviewedPassage]] = {}
    for one in found:
        by_address.setdefault(one.passage.note.address, []).append(one)
    for address, passages in by_address.items():
        _attach(notes.reviews.get(address, []), passages, is_same_note=True)
    if gone := sorted(notes.reviews.keys() - by_address.keys()):  # perhaps renamed
        orphans = [s for note in gone if notes.text_at(note) is None for s in notes.reviews[note]]
        _attach(orphans, [one for one in found if not one.stored], is_same_note=False)
    for one in found:
        # A machine that lacks a fact's project cannot settle it for one that has it.
        with_project = [stored for stored in one.stored if stored.review.has_project]
        if with_project != one.stored and notes.standing.named_projects(one.passage.text):
            one.stored = with_project
    return found


def _attach(
    reviews: list[StoredReview], passages: list[ReviewedPassage], is_same_note: bool
) -> None:
    """A review is of the same text, or else of the same heading, or of half of the same lines."""
    by_digest: dict[str, list[ReviewedPassage]] = {}
    for one in passages if reviews else ():
        by_digest.setdefault(one.passage.digest, []).append(one)
    for stored in reviews:
        review, read = stored.review, set(stored.review.lines)
        about = by_digest.get(review.digest) or [
            one
            for one in passages
            if (is_same_note and line_digest(one.passage.heading) == review.heading)
            or _shares_half(read, set(one.passage.line_digests))
        ]
        for one in about:
            one.stored.append(stored)
            if len(about) > 1:
                one.shared_ids.add(stored.id)


def _shares_half(one: set[str], other: set[str]) -> bool:
    return 2 * len(one & other) >= max(min(len(one), len(other)), 1)


def _is_past(one: ReviewedPassage, label: str | None, line: int, target: str) -> bool:
    """Say whether a mention lies, each time that it is on its line, in words marked `past`."""
    past = [
        place
        for claim in one.claims
        if claim.verdict == PAST
        for place in one.places(claim)
        if place.note.label == label and place.start[0] <= line <= place.end[0]
    ]
    mentions = one.passage.occurrences(one_line(target)) if past and target.strip() else []
    return bool(past) and all(
        any(place.start < mention.end and mention.start < place.end for place in past)
        for mention in mentions
        if mention.note.label == label and mention.start[0] == line
    )
