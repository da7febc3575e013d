"""Brings the mirror up to date with this machine's agent memory, in a draft."""

import datetime
from dataclasses import dataclass, field
from pathlib import Path

from vaultkit.admission.secrets import Secret, find_secrets, is_allowed
from vaultkit.errors import VaultkitError
from vaultkit.gitsync.draft import digest
from vaultkit.memory.archive import archive
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.index_merge import merge_index, without_entries
from vaultkit.memory.mirror import Mirror
from vaultkit.memory.record import record_path
from vaultkit.memory.survey import State, Survey
from vaultkit.text import decode, encode, plural


@dataclass
class Refreshed:
    warnings: list[str] = field(default_factory=list)
    complete: bool = True

    def fail(self, warning: str) -> None:
        self.warnings.append(warning)
        self.complete = False


def refresh(mirror: Mirror) -> Refreshed:
    draft, machine, result = mirror.draft, mirror.context.machine.name, Refreshed()
    try:
        record = mirror.records.own(machine)
    except VaultkitError as error:
        result.fail(f"The mirror was not refreshed. {error}")
        return result
    before = record.to_bytes()
    for survey in mirror.surveys:
        if survey.source.problem is None:
            _Refresh(survey, result).run()
            record.sources[survey.source.name] = survey.own
        elif not mirror.is_excused(survey):
            result.fail(" ".join(survey.source.diagnosis()))
    if record.sources:
        record.home = Path.home().name
        path = record_path(machine)
        if machine in mirror.records.damaged:
            archive(draft, mirror.context.settings, path, draft.read(path) or b"", "Damaged.")
            result.warnings.append(f"{path} was damaged. It was archived, and a new one begun.")
        after = record.to_bytes()
        if after != before or draft.working(path) != draft.read(path):
            draft.write(path, after, replaces=draft.working(path))
    return result


def secret_in(survey: Survey, name: str, data: bytes) -> Secret | None:
    if is_allowed(survey.path(name), survey.settings.allow_secrets):
        return None
    return next(iter(find_secrets(data)), None)


def merged_index(survey: Survey, copy: bytes | None, drops_pruned: bool = True) -> bytes:
    """The mirror's MEMORY.md with the source's changes in it."""
    own, source = survey.own, survey.source.files[INDEX_NAME]
    # The index that an agent starts after a wipe deletes nothing.
    is_fresh = own.index is None or (survey.lost and not own.lost)
    base = None if is_fresh else encode(own.index or "", like=source)
    live = survey.draft.listing(survey.folder)

    def is_mirrored(name: str) -> bool:
        return survey.path(name) in live

    merged = source if copy is None else merge_index(base, copy, source, is_mirrored)
    if survey.pruned and drops_pruned:
        return without_entries(merged, lambda name: name in survey.pruned and not is_mirrored(name))
    return merged


def wipe_message(survey: Survey) -> tuple[str, str]:
    return (
        f"The agent memory in {survey.source.folder} looks wiped: "
        f"{plural(len(survey.lost), 'mirrored fact')} went at once. The mirror keeps them.",
        "Run `vaultkit restore`.",
    )


@dataclass
class _Refresh:
    survey: Survey
    result: Refreshed

    def run(self) -> None:
        survey, own = self.survey, self.survey.own
        today, written = str(datetime.date.today()), len(survey.draft.files)
        lost, gone = survey.lost, survey.gone
        for name, why in survey.source.skipped.items():
            self.result.fail(f"{survey.source.folder / name} was not mirrored: {why}.")
        for name in survey.source.files.keys() - survey.hashes.keys() - {INDEX_NAME}:
            self.result.fail(f"{name} was not mirrored: its folder's name is another source's.")
        states = {name: survey.state(name) for name in survey.hashes}
        names = [name for name, state in states.items() if state is not State.SAME]
        ignored = survey.draft.tree.ignored(map(survey.path, names))
        own.withheld = {n: h for n, h in own.withheld.items() if n in survey.source.files}
        for name, state in states.items():
            try:
                if ignored and survey.path(name) in ignored:
                    self.result.fail(f"{survey.path(name)} was not mirrored: git ignores it.")
                else:
                    self._fact(name, state)
            except VaultkitError as error:
                self.result.fail(f"{name} was not mirrored. {error}")
        for name in own.claims.keys() - survey.hashes.keys() - set(lost):
            if not survey.source.was_skipped(name):
                del own.claims[name]
                own.released |= {name: today} if name in gone else {}
        for name in lost:
            if name not in survey.on_disk:
                self._put_back(name)
        if lost:
            self.result.fail(" ".join(wipe_message(survey)))
        self._index()
        own.lost = lost
        own.released = {n: day for n, day in own.released.items() if n in survey.on_disk}
        own.checked = today
        if len(survey.draft.files) > written or not own.changed:
            own.changed = today

    def _fact(self, name: str, state: State) -> None:
        survey, own = self.survey, self.survey.own
        if state is State.PRUNED:
            own.claims.pop(name, None)
            return
        if state is State.VANISHED and self._put_back(name):
            survey.on_disk[name] = ""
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
        old = survey.draft.working(path)
        if state is State.DIVERGED:
            self.result.warnings.append(
                f"{survey.path(name)} has two versions; this machine's is {path}. Choose with "
                "`vaultkit resolve NOTE --keep MACHINE`, or `--keep both`."
            )
        # Text that this machine never wrote may exist nowhere else.
        if old is not None and digest(old) not in (
            survey.own.claims.get(name),
            survey.hashes[name],
        ):
            if secret_in(survey, name, old) and survey.draft.read(path) != old:
                problem = f"The uncommitted {path} holds a secret, so it cannot be archived."
                raise VaultkitError("secret", problem, "Take the value out of that copy.")
            why = f"Replaced by the version in {survey.machine}'s agent memory."
            place = archive(survey.draft, survey.settings, path, old, why, replaced=True)
            self.result.warnings.append(
                f"{path} differed from its source; the old text is {place}."
            )
        survey.draft.write(path, survey.source.files[name], replaces=old)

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
            is_first_time = survey.own.withheld.get(name) != digest(data)
            survey.own.withheld[name] = digest(data)
            self.result.complete &= not is_first_time
            self.result.warnings.append(
                f"{survey.source.folder / name} was withheld from the mirror: line {secret.line} "
                f"holds a secret ({secret.kind}). Remove the value, then run `vaultkit sync`."
            )
        return secret is None

    def _index(self) -> None:
        survey, own, path = self.survey, self.survey.own, self.survey.path(INDEX_NAME)
        source = survey.source.files.get(INDEX_NAME)
        if source is None or survey.draft.tree.ignored(
            [path] * (INDEX_NAME not in survey.committed)
        ):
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
