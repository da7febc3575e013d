"""Brings the mirror up to date with this machine's agent memory, in a draft."""

import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from vaultkit.errors import VaultkitError
from vaultkit.gitsync.draft import digest, writable
from vaultkit.memory.archive import archive
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.layout import conflict_warning
from vaultkit.memory.mirror import Mirror
from vaultkit.memory.publishing import merged_index, secret_in, secret_name_message, wipe_message
from vaultkit.memory.record import Record, record_path
from vaultkit.memory.survey import SourceSurvey, State
from vaultkit.text import decode


@dataclass
class Refreshed:
    warnings: list[str] = field(default_factory=list)
    complete: bool = True

    def fail(self, warning: str) -> None:
        self.warnings.append(warning)
        self.complete = False

    @contextmanager
    def attempt(self, failure: str) -> Iterator[None]:
        """One bad file must not stop the rest."""
        try:
            yield
        except VaultkitError as error:
            self.fail(f"{failure} {error}")
        except OSError as error:
            self.fail(f"{failure} {error.filename}: {error.strerror}. Mend that, then sync.")


def refresh(mirror: Mirror, *, before_restore: bool = False) -> Refreshed:
    """`before_restore` leaves a wiped or missing source unreported: it is about to be filled."""
    result = Refreshed()
    with result.attempt("The mirror was not fully refreshed."):
        record = mirror.records.own(mirror.context.machine.name)
        for survey in mirror.surveys:
            if survey.source.problem is None:
                _Refresh(survey, result).run()
                record.sources[survey.source.name] = survey.own
                if survey.lost and not before_restore:
                    result.fail(" ".join(wipe_message(survey)))
            elif not (before_restore or mirror.is_excused(survey)):
                result.fail(" ".join(survey.source.diagnosis(bool(survey.on_disk))))
        result.warnings += (
            f"{path} is damaged or from a newer vaultkit, so its pruned fact may come back. "
            "Restore it from git, upgrade, or delete it."
            for path in mirror.tombstones.unreadable
        )
        if record.sources:
            _store(mirror, record, result)
    return result


def _store(mirror: Mirror, record: Record, result: Refreshed) -> None:
    draft, path = mirror.draft, record_path(record.machine)
    record.home = Path.home().name
    data, working = record.to_bytes(), draft.working(path)
    if record.machine in mirror.records.damaged:
        archive(draft, mirror.context.settings, path, draft.read(path) or b"", "Damaged.")
        result.warnings.append(f"{path} was damaged. It was archived, and a new one begun.")
    if any(digest(old or b"") != digest(data) for old in (working, draft.read(path))):
        draft.write(path, data, replaces=working)


@dataclass
class _Refresh:
    survey: SourceSurvey
    result: Refreshed

    def run(self) -> None:
        survey, own = self.survey, self.survey.own
        today, written = str(datetime.date.today()), len(survey.draft.files)
        lost = survey.lost
        if survey.is_newly_wiped:
            own.index = None
        for name, why in survey.left_out.items():
            if not survey.settings.is_dismissed("mirror-withheld", survey.path(name)):
                self.result.fail(f"{survey.source.folder / name} was not mirrored: {why}.")
        own.withheld = {n: kind for n, kind in own.withheld.items() if n in survey.source.files}
        self._facts()
        for name in own.claims.keys() - survey.hashes.keys() - set(lost):
            if not survey.source.was_skipped(name):
                del own.claims[name]
                own.released |= {name: today} if name in survey.gone else {}
        for name in (name for name in lost if name not in survey.on_disk):
            with self.result.attempt(f"{name} was not put back."):
                self._put_back(name)
        with self.result.attempt(f"{INDEX_NAME} was not mirrored."):
            self._index()
        # A lost fact's name stays on the list while the text now under it is withheld.
        own.lost = sorted({*lost, *filter(survey.is_unrelated, own.withheld.keys() & own.claims)})
        own.released = {n: day for n, day in own.released.items() if n in survey.on_disk}
        own.checked = today
        if len(survey.draft.files) > written or not own.changed:
            own.changed = today

    def _facts(self) -> None:
        survey = self.survey
        unsettled = [name for name in survey.hashes if not survey.is_settled(name)]
        new = (name for name in unsettled if name not in survey.committed)
        ignored = survey.draft.tree.ignored(survey.path(n) for n in new if not survey.obstacle(n))
        for name in sorted(unsettled):
            if name not in survey.committed and (message := secret_name_message(survey, name)):
                self.result.fail(message)
            elif survey.path(name) in ignored:
                self.result.fail(f"{survey.path(name)} was not mirrored: git ignores it.")
            else:
                with self.result.attempt(f"{name} was not mirrored."):
                    self._fact(name, survey.state(name))

    def _fact(self, name: str, state: State) -> None:
        survey, own = self.survey, self.survey.own
        if state is State.PRUNED:
            own.claims.pop(name, None)
            return
        if state is not State.SAME and (why := survey.obstacle(name)):
            self.result.fail(f"{survey.source.folder / name} was not mirrored: {why}.")
            return
        if state is State.VANISHED and self._put_back(name):
            state = survey.state(name)
        if state in (State.SAME, State.BEHIND):
            self._drop_settled_conflict(name, state)
        elif state is not State.IN_CONFLICT or own.claims.get(name) != survey.hashes[name]:
            if not self._admitted(name, survey.source.files[name]):
                return
            self._copy(name, state)
        own.claims[name] = survey.hashes[name]
        own.released.pop(name, None)
        own.withheld.pop(name, None)

    def _copy(self, name: str, state: State) -> None:
        survey, path = self.survey, self.survey.path(name)
        if state in (State.DIVERGED, State.IN_CONFLICT):
            path = survey.own_conflict_copy(name)
        writable(survey.draft.root, path)  # the text behind a symlink is not ours to archive
        old = survey.draft.working(path)
        if state is State.DIVERGED:
            self.result.warnings.append(conflict_warning(survey.path(name), survey.machine))
        # Only a text that the agent itself corrected may go. Any other may exist nowhere else.
        corrected = None if survey.is_unrelated(name) else survey.own.claims.get(name)
        if old is not None and digest(old) not in (corrected, survey.hashes[name]):
            if secret_in(survey, name, old) and survey.draft.read(path) != old:
                problem = f"The uncommitted {path} holds a secret, so it cannot be archived."
                raise VaultkitError("secret", problem, "Take the value out of that copy.")
            why = f"Replaced by the version in {survey.machine}'s agent memory."
            place = archive(survey.draft, survey.settings, path, old, why, replaced=True)
            self.result.warnings.append(
                f"{path} differed from its source; the old text is {place}."
            )
        survey.draft.write(path, survey.source.files[name], replaces=old)
        survey.on_disk[name] = ""

    def _put_back(self, name: str) -> bool:
        """The last committed text, which may be newer than this machine's."""
        survey, path = self.survey, self.survey.path(name)
        last = survey.draft.read(path) or survey.draft.tree.last_version(path)
        if last is None or survey.is_pruned(name, digest(last)):
            return False
        self.result.warnings.append(
            f"{path} had vanished from the mirror, and was put back. An old mirror script may "
            "still be running; to remove a fact for good, use `vaultkit prune`."
        )
        survey.draft.write(path, last)
        survey.on_disk[name] = ""
        return True

    def _drop_settled_conflict(self, name: str, state: State) -> None:
        """The agent itself has since come round to the mirrored text."""
        survey = self.survey
        if state is State.SAME and survey.machine in survey.conflicts.get(name, ()):
            path, claim = survey.own_conflict_copy(name), survey.own.claims.get(name)
            old = survey.draft.working(path)
            if old is not None and digest(old) == claim:
                why = f"{survey.machine}'s agent memory now agrees with the mirror."
                archive(survey.draft, survey.settings, path, old, why, replaced=True)
                survey.draft.write(path, None, replaces=old)

    def _admitted(self, name: str, data: bytes) -> bool:
        survey = self.survey
        secret = secret_in(survey, name, data)
        if secret:
            self.result.complete &= name in survey.own.withheld  # exit 3 the first time only
            # Not its hash, against which a short password could be guessed.
            survey.own.withheld[name] = secret.kind
            self.result.warnings.append(
                f"{survey.source.folder / name} was withheld from the mirror: line {secret.line} "
                f"holds a secret ({secret.kind}). Remove the value, then run `vaultkit sync`."
            )
        return secret is None

    def _index(self) -> None:
        survey, own, path = self.survey, self.survey.own, self.survey.path(INDEX_NAME)
        source = survey.source.files.get(INDEX_NAME)
        if source is None:
            if not survey.source.was_skipped(INDEX_NAME):
                own.index = None  # the index that an agent starts afresh deletes nothing
            return
        writable(survey.draft.root, path)
        if INDEX_NAME not in survey.committed:
            ignored = "git ignores it" if survey.draft.tree.ignored([path]) else None
            if why := survey.obstacle(INDEX_NAME) or ignored:
                self.result.fail(f"{path} was not mirrored: {why}.")
                return
        committed, working = survey.draft.read(path), survey.draft.working(path)
        merged = merged_index(survey, working if committed is None else committed)
        is_changed = committed is None or digest(merged) != digest(committed)
        # The record holds the source's text too, so that is scanned whenever it is new.
        if decode(source) != own.index and not self._admitted(INDEX_NAME, source):
            return
        if is_changed and merged != source and not self._admitted(INDEX_NAME, merged):
            return
        if is_changed or working is None:
            survey.draft.write(path, merged, replaces=working if committed is None else None)
        own.index = decode(source)
        own.withheld.pop(INDEX_NAME, None)
