"""Copies one source's new and changed facts into a draft of the vault."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from vaultkit.errors import VaultkitError
from vaultkit.files import explain
from vaultkit.gitsync.draft import Origin, digest, writable
from vaultkit.gitsync.privacy import Privacy
from vaultkit.memory.archive import archive
from vaultkit.memory.comparing import difference, say_the_same
from vaultkit.memory.decision import Action
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.layout import conflict_warning
from vaultkit.memory.pruning import delete_fact, lift_tombstones
from vaultkit.memory.publishing import merged_index, secret_in, secret_name_message
from vaultkit.memory.scope import is_about_one_machine
from vaultkit.memory.survey import SourceSurvey
from vaultkit.text import decode, some

_WRITES = (Action.SEND, Action.CONFLICT, Action.PUT_BACK)


@dataclass
class Report:
    """What some work on memory has to say, and whether all of it was done."""

    warnings: list[str] = field(default_factory=list)
    complete: bool = True

    def fail(self, warning: str) -> None:
        self.warnings.append(warning)
        self.complete = False

    @contextmanager
    def attempt(self, failure: str) -> Iterator[None]:
        """Report an error in the block and go on, so that one bad file does not stop the rest."""
        try:
            yield
        except VaultkitError as error:
            self.fail(f"{failure} {error}")
        except OSError as error:
            self.fail(f"{failure} {explain(error)}")


@dataclass
class Copying:
    """Changes the draft, and the survey's base to match."""

    survey: SourceSurvey
    report: Report
    deleted: list[str] = field(default_factory=list)  # the mirror's paths

    def run(self) -> None:
        survey, own = self.survey, self.survey.own
        self._report_what_is_not_copied()
        own.withheld = {n: kind for n, kind in own.withheld.items() if n in survey.memory.files}
        self._facts()
        for name in survey.missing():
            with self.report.attempt(f"The deletion of {name} was not recorded."):
                self._fact(name)
        with self.report.attempt(f"{INDEX_NAME} was not mirrored."):
            self._index()

    def _report_what_is_not_copied(self) -> None:
        survey = self.survey
        for name, why in survey.left_out.items():
            if not survey.settings.is_dismissed("mirror-withheld", survey.path(name)):
                self.report.fail(f"{survey.memory.path / name} was not mirrored: {why}.")
        outdated = [n for n in survey.gone_back if survey.hashes[n] != survey.copy_hash(n)]
        if outdated:
            self.report.warnings.append(
                f"{survey.memory.path} has gone back to an older text of {some(outdated)}, as "
                "from a backup, so that was not mirrored. `vaultkit restore` or auto-sync catches "
                "up. To keep an older text, save it again after that."
            )

    def _facts(self) -> None:
        survey = self.survey
        unsettled = [name for name in survey.hashes if not survey.is_settled(name)]
        new = (name for name in unsettled if name not in survey.committed)
        ignored = survey.draft.tree.ignored(survey.path(n) for n in new if not survey.obstacle(n))
        for name in sorted(unsettled):
            if name not in survey.committed and (message := secret_name_message(survey, name)):
                self.report.fail(message)
            elif survey.path(name) in ignored:
                self.report.fail(f"{survey.path(name)} was not mirrored: git ignores it.")
            else:
                with self.report.attempt(f"{name} was not mirrored."):
                    self._fact(name)

    def _fact(self, name: str) -> None:
        survey, base, ours = self.survey, self.survey.base, self.survey.hashes.get(name)
        action = survey.action(name)
        if action in _WRITES and (why := survey.obstacle(name)):
            self.report.fail(f"{survey.memory.path / name} was not mirrored: {why}.")
            return
        if action is Action.PUT_BACK:
            self._put_back(name)
            action = survey.action(name)
        if action is Action.ASK or survey.is_damaged(name):
            return
        if ours is None and action is Action.GIVE:
            base.owe(name)  # as when a correction outlives its deletion
            return
        text = survey.memory.files.get(name)
        if survey.has_own_conflict(name) and say_the_same(text, survey.copy(name)):
            self._withdraw_conflict(name, "now agrees with the mirror")
        if action is Action.DELETE:
            self._delete(name)
        elif action in (Action.SEND, Action.CONFLICT):
            if not self._admitted(name, survey.memory.files[name]):
                return
            self._copy(name, action)
        base.agree(name, ours)
        survey.own.withheld.pop(name, None)

    def _copy(self, name: str, action: Action) -> None:
        survey, path = self.survey, self.survey.path(name)
        ours = survey.memory.files[name]
        is_new_conflict = action is Action.CONFLICT and not survey.has_own_conflict(name)
        if is_new_conflict or survey.has_own_conflict(name):
            path = survey.own_conflict_copy(name)
        writable(survey.draft.root, path)  # the text behind a symlink is not ours to archive
        origin = survey.origin(name)
        if path != origin.note:
            _require_room_for_conflict(Privacy(survey.draft), origin, path, ours)
        if is_new_conflict:
            self._warn_of_conflict(name)
        old = survey.draft.working(path)
        if old is not None and not self._may_replace(name, old):
            self._archive_replaced(name, path, old)
        survey.draft.write(path, ours, origin, replaces=old)
        survey.on_disk[name] = ""
        lift_tombstones(survey, name, survey.hashes[name])

    def _warn_of_conflict(self, name: str) -> None:
        survey = self.survey
        ours, copy = survey.memory.files[name], survey.copy(name) or b""
        if not (is_about_one_machine(name, ours) and survey.is_local(name)):
            shown = difference(survey.committed_copy(name) or b"", ours) if copy else ""
            self.report.warnings.append(conflict_warning(survey.path(name), survey.machine, shown))

    def _may_replace(self, name: str, old: bytes) -> bool:
        """Say whether the agent itself corrected this text. Any other may exist nowhere else."""
        survey = self.survey
        if say_the_same(old, survey.memory.files[name]):
            return True
        if name in survey.base.lost:
            return False
        is_claimed = digest(old) == survey.base.facts.get(name)
        return is_claimed or say_the_same(old, survey.claimed_text(name))

    def _archive_replaced(self, name: str, path: str, old: bytes) -> None:
        survey = self.survey
        why = f"Replaced by the version in {survey.machine}'s agent memory."
        place = archive(survey.draft, survey.settings, path, old, why, replaced=True)
        self.report.warnings.append(f"{path} differed from its source; the old text is {place}.")

    def _put_back(self, name: str) -> None:
        """Bring back the text that was displaced, which may be newer than this machine's."""
        survey, path = self.survey, self.survey.path(name)
        text, present = survey.displaced(name), survey.draft.working(path)
        if present is None:
            what, instead = "had vanished", "to remove a fact for good, use `vaultkit prune`"
        else:
            what, instead = "had an earlier text", "to go back on purpose, edit the agent's file"
        self.report.warnings.append(
            f"{path} {what} in the mirror, and was put back. An old mirror script may still be "
            f"running; {instead}."
        )
        survey.draft.write(path, text, Origin(path), replaces=present)
        survey.on_disk[name] = ""

    def _delete(self, name: str) -> None:
        survey = self.survey
        if survey.has_own_conflict(name):
            self._withdraw_conflict(name, "no longer holds it")
        elif not (survey.is_local(name) and survey.claimants(name)):  # each machine has its own
            new = survey.moved_to(name)
            is_moved = new is not None and survey.copy_hash(new) == survey.hashes[new]
            delete_fact(survey, name, survey.machine, new if is_moved else None)
            self.deleted += [] if is_moved else [survey.path(name)]

    def _withdraw_conflict(self, name: str, because: str) -> None:
        """Archive this machine's side of a conflict, once the agent has given it up."""
        survey = self.survey
        if not survey.has_own_conflict(name):
            return
        path = survey.own_conflict_copy(name)
        old = survey.draft.working(path)
        if old is not None and digest(old) == survey.base.facts.get(name):
            why = f"{survey.machine}'s agent memory {because}."
            archive(survey.draft, survey.settings, path, old, why, replaced=True)
            survey.draft.write(path, None, replaces=old)
            survey.conflicts[name].remove(survey.machine)

    def _admitted(self, name: str, data: bytes) -> bool:
        """Say whether a text may be published. One with a secret is recorded as withheld."""
        survey = self.survey
        secret = secret_in(survey, name, data)
        if secret:
            self.report.complete &= name in survey.own.withheld  # exit 3 the first time only
            # Not its hash, against which a short password could be guessed.
            survey.own.withheld[name] = secret.kind
            self.report.warnings.append(
                f"{survey.memory.path / name} was withheld from the mirror: line {secret.line} "
                f"holds a secret ({secret.kind}). Remove the value, then run `vaultkit sync`."
            )
        return secret is None

    def _index(self) -> None:
        survey, base, path = self.survey, self.survey.base, self.survey.path(INDEX_NAME)
        ours = survey.memory.files.get(INDEX_NAME)
        if ours is None or INDEX_NAME in survey.held_back or survey.is_damaged(INDEX_NAME):
            return
        if survey.is_index_settled():
            return
        writable(survey.draft.root, path)
        if INDEX_NAME not in survey.committed:
            ignored = "git ignores it" if survey.draft.tree.ignored([path]) else None
            if why := survey.obstacle(INDEX_NAME) or ignored:
                self.report.fail(f"{path} was not mirrored: {why}.")
                return
        committed, working = survey.committed_copy(INDEX_NAME), survey.draft.working(path)
        merged = merged_index(survey, working if committed is None else committed)
        is_changed = committed is None or digest(merged) != digest(committed)
        if decode(ours) != base.index and not self._admitted(INDEX_NAME, ours):
            return
        if is_changed and merged != ours and not self._admitted(INDEX_NAME, merged):
            return
        if is_changed or working is None:
            untracked = working if committed is None else None
            survey.draft.write(path, merged, survey.origin(INDEX_NAME), replaces=untracked)
        base.index = decode(ours)
        survey.own.withheld.pop(INDEX_NAME, None)


def _require_room_for_conflict(privacy: Privacy, origin: Origin, copy: str, data: bytes) -> None:
    reason = privacy.why_not(origin, copy, data)
    if reason or privacy.is_ignored(copy):
        raise VaultkitError(
            "private",
            f"It is in conflict, and {reason or f'git ignores {copy}'}.",
            "Give conflict copies their facts' rules in .gitattributes and .gitignore, then run "
            "`vaultkit sync`.",
        )
