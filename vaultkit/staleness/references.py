"""`stale-reference`: a path, name or script that a note gives as current, and that has gone."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from vaultkit.gitsync.past import Branch, Commit, Past
from vaultkit.staleness.dating import NoteDates
from vaultkit.staleness.lost_names import LostName, LostNames, Progress
from vaultkit.staleness.lost_paths import LostPath, LostPaths, respelled
from vaultkit.staleness.mentions import Kind, Mention, mentions_in
from vaultkit.staleness.present import PathIndex, Present
from vaultkit.staleness.prose import NoteProse, Stance
from vaultkit.staleness.verdict import STALE_REFERENCE, Verdict, iso_day
from vaultkit.text import shortened

# What went this long before a line's date may still have outlived the line, whose date is a bound.
_DOUBT_SECONDS = 90 * 86_400
# Such a file is often a copy of one that lives on outside the repository, under the same name.
_SAMPLE = re.compile(r"(?i)(?:^|/)_*(?:fixtures?|test_?data|data|samples?|examples?|assets)_*/")
_COMMIT_OR_HOST = re.compile(r"[\w~^}]:")  # as in `v1.0:src/cart.py` and `host:src/cart.py`
# Any number of folders have a file of such a name, so the name alone means no one of them.
_CONVENTION = re.compile(
    r"(?:SKILL|README|AGENTS|CLAUDE)\.md|(?:index|page|layout|route|mod|__init__)\.\w+|package\.json"
)


@dataclass
class DatedNote:
    prose: NoteProse
    dates: NoteDates

    @cached_property
    def mentions(self) -> list[Mention]:
        return mentions_in(self.prose)

    def written(self, mention: Mention) -> float:
        return self.dates.written(mention.line, mention.written)

    def always_means_todays_file(self, mention: Mention) -> bool:
        """Say whether a path is current wherever its line has it, since `fix` replaces them all."""
        return (mention.line.number, mention.written) not in self._other_uses

    @cached_property
    def _other_uses(self) -> set[tuple[int, str]]:
        return {
            (mention.line.number, mention.written)
            for mention in self.mentions
            if mention.kind is Kind.PATH
            and (
                _COMMIT_OR_HOST.search(mention.line.text[: mention.start][-2:])
                or mention.stance is not Stance.CURRENT
            )
        }


class Loss(NamedTuple):
    """Something that a note mentions and that its repository has lost."""

    mention: Mention
    lost: LostPath | LostName
    is_proved: bool  # otherwise it is only a reason to read the note again


class References:
    def __init__(self, past: Past, present: Present, progress: Progress | None) -> None:
        self._past = past
        self._present = present
        self.paths = LostPaths(past, present)
        self._names = LostNames(past, present, progress)

    def lost_names(self, notes: list[DatedNote]) -> dict[str, LostName]:
        since: dict[str, float] = {}
        for note in notes:
            for mention in note.mentions:
                if mention.kind is not Kind.PATH:
                    earliest = note.written(mention) - _DOUBT_SECONDS
                    since[mention.key] = min(earliest, since.get(mention.key, earliest))
        return self._names.find(since)

    def losses(self, note: DatedNote, lost_names: dict[str, LostName]) -> list[Loss]:
        """Return what a note mentions that is gone, unless it says so itself somewhere."""
        found: list[tuple[Mention, LostPath | LostName]] = []
        for mention in note.mentions:
            if mention.kind is not Kind.PATH:
                if mention.key in lost_names:
                    found.append((mention, lost_names[mention.key]))
            elif lost := self.paths.find(mention, note.prose.file.path, note.written(mention)):
                found.append((mention, lost))
        if not found:
            return []
        known_gone = {_identity(*each) for each in found if each[0].stance is Stance.GONE}
        known_gone |= self._on_branches(
            found, self._present.branches_named_in(note.prose.file.text)
        )
        return [
            Loss(mention, lost, self._is_proved(note, mention, lost))
            for mention, lost in found
            if _identity(mention, lost) not in known_gone
            and lost.commit.time >= note.written(mention) - _DOUBT_SECONDS
        ]

    def without_ignored(self, losses: list[list[Loss]]) -> list[list[Loss]]:
        """Leave out the paths that git ignores, which may exist whatever it shows."""
        paths = [each.lost for own in losses for each in own if isinstance(each.lost, LostPath)]
        ignored = self._past.ignored(sorted({self._as_git_names(lost) for lost in paths}))
        kept = [lost for lost in paths if self._as_git_names(lost) not in ignored]
        self.paths.read_renames(kept)
        return [
            [
                each
                for each in own
                if isinstance(each.lost, LostName) or self._as_git_names(each.lost) not in ignored
            ]
            for own in losses
        ]

    def verdict(self, note: DatedNote, loss: Loss) -> Verdict:
        mention, lost = loss.mention, loss.lost
        proof, replacement = describe(lost.commit), None
        fix = "Correct the note, or say in it that this is gone."
        if isinstance(lost, LostName):
            kind = "The script" if mention.kind is Kind.SCRIPT else "The name"
            name = mention.key.partition(":")[2] or mention.key
            message = f"{kind} {name} was in {lost.path} until {proof}, and is in no code now."
        elif new_path := self.paths.moved_to(lost):
            message = f"{lost.path} was renamed in {proof}, and is now {new_path}."
            if note.always_means_todays_file(mention):
                replacement = respelled(mention, lost, new_path)
            fix = f"Write {replacement or new_path}."
        else:
            went = "deleted or split up" if self.paths.is_folder(lost) else "deleted"
            message = f"{lost.path} was {went} in {proof}."
            if namesake := self.paths.namesake(lost):
                fix = f"See whether {namesake} is what the note means, and correct the note."
        return Verdict(
            STALE_REFERENCE,
            str(note.prose.file.path),
            mention.line.number,
            mention.written,
            message,
            fix,
            lost.commit.id,
            iso_day(lost.commit.time),
            replacement,
        )

    def _as_git_names(self, lost: LostPath) -> str:
        return f"{lost.path}/" if self.paths.is_folder(lost) else lost.path

    def _is_proved(self, note: DatedNote, mention: Mention, lost: LostPath | LostName) -> bool:
        if mention.stance is not Stance.CURRENT or _reports_the_commit(note, mention, lost.commit):
            return False
        has_outlived = lost.commit.time >= int(note.written(mention))
        if isinstance(lost, LostName):
            is_made_up = mention.kind is Kind.NAME and mention.line.is_sample_code
            return has_outlived and lost.was_defined and not is_made_up
        if lost.base is not None:
            return has_outlived or self._missed_a_move(note, mention, lost)
        if self.paths.is_folder(lost):
            # "and/or" is prose, `shop/cart` may be a route, and `utils/` is any such folder.
            return has_outlived and mention.is_marked and mention.key.count("/") > 1
        may_be_another = _SAMPLE.search(lost.path) or _CONVENTION.fullmatch(mention.key)
        return has_outlived and ("/" in mention.key or not may_be_another)

    def _missed_a_move(self, note: DatedNote, mention: Mention, lost: LostPath) -> bool:
        """Say whether a line of unknown age gives only the old name of something that moved.

        One edit makes a whole file look new. A note that reported the move would name both places.
        """
        if note.dates.is_known(mention.line) or "/" not in mention.key:
            return False
        new_path = self.paths.moved_to(lost) or self.paths.namesake(lost)
        named = {other.key.strip("/") for other in note.mentions if other.kind is Kind.PATH}
        return new_path is not None and new_path not in named

    def _on_branches(
        self, found: list[tuple[Mention, LostPath | LostName]], branches: list[Branch]
    ) -> set[str]:
        """Return the identities of the lost things that one of these branches still has."""
        if not branches:
            return set()
        files = [path for branch in branches for path in self._present.tree(branch.commit)]
        names = {mention.key.encode() for mention, lost in found if isinstance(lost, LostName)}
        kept_names = self._present.names_on(branches, names)
        return PathIndex(files).paths | {f" {name.decode()}" for name in kept_names}


def describe(commit: Commit) -> str:
    return f"{commit.id[:8]} on {iso_day(commit.time)} (“{shortened(commit.subject, 60)}”)"


def _reports_the_commit(note: DatedNote, mention: Mention, commit: Commit) -> bool:
    """Say whether a line came with a commit, or gives its day. These signs hold in any language."""
    seen = note.dates.first_seen(mention.line, mention.written)
    if int(seen) <= commit.time:
        own_name = f"/{note.prose.file.path.name}"
        paths = (f"/{change.path}" for change in commit.changes)
        return seen == commit.time and any(path.endswith(own_name) for path in paths)
    sentence = mention.line.before(mention.start) + mention.line.after(mention.end)
    return any(iso_day(commit.time + shift) in sentence for shift in (-86_400, 0, 86_400))


def _identity(mention: Mention, lost: LostPath | LostName) -> str:
    """Return one key for all spellings of a thing. The space keeps names apart from paths."""
    return lost.path if isinstance(lost, LostPath) else f" {mention.key}"
