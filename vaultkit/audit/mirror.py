"""Whether the mirror still matches agent memory, here and on the other machines."""

import datetime
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from vaultkit.audit.finding import Finding, Severity, finding
from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.gitsync.draft import Draft, digest
from vaultkit.gitsync.repo import Repo
from vaultkit.gitsync.runner import GitError
from vaultkit.gitsync.uncommitted import last_commit_day
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.layout import conflict_copy
from vaultkit.memory.mirror import Mirror
from vaultkit.memory.publishing import merged_index, secret_in, secret_name_message, wipe_message
from vaultkit.memory.record import as_day, record_path
from vaultkit.memory.survey import SourceSurvey, State
from vaultkit.memory.tombstones import times_pruned, topic_of
from vaultkit.text import plural

CODES = frozenset(
    {"mirror-source-missing", "mirror-withheld", "mirror-stale", "mirror-missing", "mirror-orphan"}
    | {"mirror-silent", "mirror-conflict", "memory-behind", "graduate"}
)
_SYNC, _RESTORE = ("sync",), ("restore",)
_STALE_BECAUSE = {
    State.CHANGED: "Its source has changed",
    State.DIVERGED: "Its source and this copy have both changed, so sync will keep both",
    State.IN_CONFLICT: "Its source has changed again since the conflict",
    State.INHERITED: "This copy is older than any record, and its source differs",
}


def find(context: Context) -> list[Finding]:
    if not context.settings.sources:
        return []
    mirror = Mirror(context, Draft(context.root))
    found = list(_machines(mirror))
    for survey in mirror.surveys:
        found += _Audit(mirror, survey).findings()
    return found


def _run(*arguments: str) -> str:
    return f"`{shlex.join(('vaultkit', *arguments))}`"


def _machines(mirror: Mirror) -> Iterator[Finding]:
    records, today = mirror.records, datetime.date.today()
    for name, record in records.readable.items():
        days = (today - (record.checked or today)).days
        if days >= mirror.context.settings.silent_days:
            is_here = name == mirror.context.machine.name
            retire = f" If that machine is retired, run {_run('dismiss', 'mirror-silent', name)}."
            yield finding(
                "mirror-silent",
                record_path(name),
                f"The machine {name} has not checked its memory for {plural(days, 'day')}.",
                "Run `vaultkit sync`." if is_here else f"Run `vaultkit sync` on {name}.{retire}",
                target=name,
                command=_SYNC if is_here else None,
            )
    unread = {name: ("is damaged", f"Run `vaultkit sync` on {name}.") for name in records.damaged}
    unread |= dict.fromkeys(records.too_new, ("has a newer format", "Upgrade vaultkit here."))
    for name, (problem, fix) in unread.items():
        message = f"The record of the machine {name} {problem}, so its last check is unknown."
        yield finding("mirror-silent", record_path(name), message, fix, target=name)


@dataclass
class _Audit:
    mirror: Mirror
    survey: SourceSurvey

    def findings(self) -> Iterator[Finding]:
        survey, source = self.survey, self.survey.source
        yield from self._conflicts()
        if source.problem:
            if not self.mirror.is_excused(survey):
                message, fix = source.diagnosis(bool(survey.on_disk))
                dismiss = _run("dismiss", "mirror-source-missing", survey.machine)
                fix += f" If this machine rightly has none, run {dismiss}."
                yield self._source_missing(message, fix)
            return
        if survey.lost:
            yield self._source_missing(*wipe_message(survey), command=_RESTORE)
        for name, why in survey.left_out.items():
            message = f"{source.folder / name} is not mirrored: {why}."
            yield self._withheld(name, message, "Mend, rename or remove it.")
        for name in survey.hashes:
            try:
                yield from self._fact(name)
            except OSError as error:
                message = f"This copy cannot be read ({error.strerror}), so it was not compared."
                yield self._about(name, "mirror-stale", message, "Mend its permissions.")
        try:
            yield from self._index()
        except (OSError, VaultkitError) as error:
            yield self._withheld(
                INDEX_NAME, f"It is not mirrored. {error}", "Mend that, then sync."
            )
        yield from self._orphans()
        yield from self._graduates()

    def _fact(self, name: str) -> Iterator[Finding]:
        survey, state = self.survey, self.survey.state(name)
        if state not in (State.SAME, State.PRUNED) and (why := survey.obstacle(name)):
            yield self._withheld(
                name, f"This fact is not mirrored: {why}.", "Mend that, then sync."
            )
        elif state is State.BEHIND:
            is_claimed = survey.claimants(name, survey.copy_hash(name))
            by = " and ".join(is_claimed) if is_claimed else "a hand or a script"
            message = f"The copy was changed by {by}, and this machine's agent loads the old text."
            yield self._about(name, "memory-behind", message, command=_RESTORE)
        elif state is State.PRUNED:
            message = "This fact was pruned, and this machine's agent still loads it."
            yield self._about(name, "memory-behind", message, command=_RESTORE)
        elif state is State.VANISHED:
            message = "This copy vanished without a prune; an old mirror script may be running."
            yield self._about(name, "mirror-missing", message, command=_SYNC)
        elif state is not State.SAME and survey.own.claims.get(name) != survey.hashes[name]:
            yield self._not_copied(name, _STALE_BECAUSE.get(state))

    def _index(self) -> Iterator[Finding]:
        survey = self.survey
        if INDEX_NAME in survey.source.files:
            copy = survey.copy(INDEX_NAME)
            if copy is None:
                yield self._not_copied(INDEX_NAME, None)
            elif digest(merged_index(survey, copy, drops_pruned=False)) != digest(copy):
                yield self._not_copied(INDEX_NAME, "Its source has lines that this copy lacks")

    def _not_copied(self, name: str, stale_because: str | None) -> Finding:
        survey = self.survey
        if message := secret_name_message(survey, name):
            return finding("mirror-withheld", survey.folder, message, "Rename that file.")
        if secret := secret_in(survey, name, survey.source.files[name]):
            where = f"Line {secret.line} of {survey.source.folder / name}"
            message = f"{where} holds a secret ({secret.kind}), so the file is not mirrored."
            fix = "Remove the value; if it is harmless, add `vaultkit:allow-secret` to that line."
            return self._withheld(name, message, fix)
        if stale_because is None:
            message = f"This fact is in agent memory, and not in the mirror{self._age}."
            return self._about(name, "mirror-missing", message, command=_SYNC)
        return self._about(name, "mirror-stale", f"{stale_because}{self._age}.", command=_SYNC)

    @cached_property
    def _age(self) -> str:
        """From the record or from git. A clone resets modification times."""
        day = as_day(self.survey.own.checked)
        with suppress(GitError, VaultkitError):
            if day is None and (repo := Repo.find(self.mirror.context.root)):
                day = last_commit_day(repo, self.survey.folder)
        days = (datetime.date.today() - day).days if day else 0
        return f"; the mirror is {plural(days, 'day')} behind" if days > 0 else ""

    def _orphans(self) -> Iterator[Finding]:
        survey = self.survey
        for name in survey.copies:
            is_held = name in survey.hashes or name in survey.lost or survey.claimants(name)
            if is_held or survey.source.was_skipped(name):
                continue
            records = {survey.machine: survey.own, **survey.others}
            left = {m: r.released[name] for m, r in records.items() if name in r.released}
            prune = ("prune", survey.path(name), "--reason", "No agent holds it any more")
            fix = f"Archive it with {_run(*prune)}."
            severity: Severity | None = None
            if name in survey.pruned and survey.is_pruned(name, survey.copy_hash(name)):
                why = "it was pruned, and something put it back"
            elif name in survey.own.claims:
                why = "it has gone from this machine's agent memory"
            elif left:
                why = "it left the agent memory of {} on {}".format(*max(left.items()))
            else:
                why = "it was inherited from before any record, and is perhaps the other machine's"
                fix, severity = (
                    "Run `vaultkit sync` there, or `restore` or `prune` it here.",
                    "info",
                )
            message = f"No machine claims this copy: {why}."
            yield self._about(name, "mirror-orphan", message, fix, prune * (not severity), severity)

    def _conflicts(self) -> Iterator[Finding]:
        for name, machines in self.survey.conflicts.items():
            copies = ", ".join(conflict_copy(name, machine) for machine in machines)
            resolve = _run("resolve", self.survey.path(name), "--keep")[:-1]
            yield self._about(
                name,
                "mirror-conflict",
                f"This fact has more than one version; see {copies}."
                if name in self.survey.copies
                else f"This fact was removed, and a machine holds another version: {copies}.",
                f"Run {resolve} CHOICE`, with one of: {', '.join(self.survey.sides(name))}, both.",
            )

    def _graduates(self) -> Iterator[Finding]:
        survey = self.survey
        times = times_pruned(survey.tombstones)
        for name in dict.fromkeys([*survey.hashes, *survey.copies]) if times else ():
            count = times.get(topic_of(name), 0)
            if count < 2:
                continue
            if not survey.is_pruned(name, survey.hashes.get(name) or survey.copy_hash(name)):
                yield self._about(
                    name,
                    "graduate",
                    f"This topic was pruned {count} times and has come back, so it is a rule.",
                    "Write it into CLAUDE.md, then prune it for good.",
                )

    def _source_missing(
        self, message: str, fix: str, command: tuple[str, ...] | None = None
    ) -> Finding:
        folder, tried = self.survey.folder, str(self.survey.source.folder)
        return finding("mirror-source-missing", folder, message, fix, target=tried, command=command)

    def _withheld(self, name: str, message: str, fix: str) -> Finding:
        return self._about(name, "mirror-withheld", message, fix)

    def _about(
        self,
        name: str,
        code: str,
        message: str,
        fix: str = "",
        command: tuple[str, ...] = (),
        severity: Severity | None = None,
    ) -> Finding:
        return finding(
            code,
            self.survey.path(name),
            message,
            fix or f"Run {_run(*command)}.",
            target=str(self.survey.source.folder / name),
            severity=severity,
            command=command or None,
        )
