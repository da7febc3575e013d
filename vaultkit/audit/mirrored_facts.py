"""The findings about one source's facts: what the mirror lacks, and what the agent lacks."""

import datetime
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from vaultkit.audit.finding import finding, run_text
from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.gitsync.draft import digest
from vaultkit.gitsync.repo import Repo
from vaultkit.gitsync.runner import GitError
from vaultkit.gitsync.uncommitted import last_commit_day
from vaultkit.masking.replies import masked
from vaultkit.memory.comparing import difference, say_the_same
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.layout import conflict_copy
from vaultkit.memory.publishing import merged_index, secret_in, secret_name_message
from vaultkit.memory.record import as_day
from vaultkit.memory.restoring import Restoration, news_for_agent
from vaultkit.memory.scope import is_about_one_machine
from vaultkit.memory.survey import SourceSurvey, State
from vaultkit.memory.tombstones import times_pruned, topic_of
from vaultkit.results.audit import Finding, Severity
from vaultkit.text import decode, plural, readable

SYNC, RESTORE = ("sync",), ("restore",)
_STALE_BECAUSE = {
    State.CHANGED: "Its source has changed",
    State.DIVERGED: "Its source and this copy have both changed, so sync will keep both",
    State.IN_CONFLICT: "Its source has changed again since the conflict",
    State.INHERITED: "This copy is older than any record, and its source differs",
}
_NOTHING_TO_COPY = (State.SAME, State.PRUNED, State.RETRACTED)


@dataclass
class FactAudit:
    survey: SourceSurvey
    context: Context

    def findings(self) -> Iterator[Finding]:
        """Report everything but conflicts, about a source whose memory is on this machine."""
        survey = self.survey
        for name, why in survey.left_out.items():
            message = f"{survey.memory.path / name} is not mirrored: {why}."
            yield self._about(name, "mirror-withheld", message, "Mend, rename or remove it.")
        for name in survey.memory.sync_copies:
            message = f"{survey.memory.path / name} is a sync tool's copy, and is not mirrored."
            yield self._about(name, "sync-copy", message, "Merge it into the fact, and delete it.")
        for name in survey.hashes:
            try:
                yield from self._fact(name)
            except OSError as error:
                message = f"This copy cannot be read ({error.strerror}), so it was not compared."
                yield self._about(name, "mirror-stale", message, "Mend its permissions.")
        try:
            yield from self._index()
        except (OSError, VaultkitError) as error:
            message = f"It is not mirrored. {error}"
            yield self._about(INDEX_NAME, "mirror-withheld", message, "Mend that, then sync.")
        yield from self.news()
        yield from self._orphans()
        yield from self._graduates()

    def news(self) -> Iterator[Finding]:
        """Report what `restore` would change in this machine's agent memory."""
        survey = self.survey
        for step in news_for_agent(survey):
            retraction = survey.retraction(step.name) if step.new is None else None
            if retraction:
                keep = run_text("restore", survey.path(step.name))
                yield self._about(
                    step.name,
                    "memory-retracted",
                    f"The agent on {retraction.machine} deleted this fact on {retraction.day}, and "
                    "this machine's agent still loads it.",
                    f"Run `vaultkit restore` to drop it here too, or {keep} to keep it everywhere.",
                    RESTORE,
                )
            else:
                yield self._about(step.name, "memory-behind", self._why(step), command=RESTORE)

    def conflicts(self) -> Iterator[Finding]:
        """Report each fact with several versions, except where each is about its own machine."""
        survey = self.survey
        for name, machines in survey.conflicts.items():
            copies = [conflict_copy(name, machine) for machine in machines]
            texts = [survey.copy(copy) or b"" for copy in (name, *copies)]
            if all(is_about_one_machine(name, text) for text in texts):
                continue
            if name in survey.copies:
                others = zip(copies, texts[1:], strict=True)
                shown = (f"{copy} ({self._difference(texts[0], text)})" for copy, text in others)
                message = f"This fact has more than one version; see {', '.join(shown)}."
            else:
                message = (
                    f"This fact was removed, and a machine holds another version: "
                    f"{', '.join(copies)}."
                )
            resolve = run_text("resolve", survey.path(name), "--keep", "CHOICE")
            fix = f"Run {resolve}, with one of: {', '.join(survey.sides(name))}, both."
            yield self._about(name, "mirror-conflict", message, fix)

    def _difference(self, old: bytes, new: bytes) -> str:
        """Mask both versions whole, since a differing line is shown cut and without its label."""
        texts = masked([readable(decode(data)) for data in (old, new)], self.context.root)
        first, second = (text.encode() for text in texts)
        if say_the_same(first, second) and not say_the_same(old, new):
            return "they differ only in a secret"
        return difference(first, second)

    def _why(self, step: Restoration) -> str:
        survey, name = self.survey, step.name
        holders = " and ".join(survey.claimants(name, survey.copy_hash(name)))
        if step.old is None:
            return f"{holders or 'The vault'} has this fact, and this machine's agent lacks it."
        if survey.is_pruned(name, survey.hashes[name]):
            return "This fact was pruned or renamed, and this machine's agent still loads it."
        if name in survey.gone_back:
            return "This machine's agent loads an older text, which came back as from a backup."
        by = holders or "a hand or a script"
        return f"The copy was changed by {by}, and this machine's agent loads the old text."

    def _fact(self, name: str) -> Iterator[Finding]:
        survey, state = self.survey, self.survey.state(name)
        if state in _NOTHING_TO_COPY:
            return
        if why := survey.obstacle(name):
            message = f"This fact is not mirrored: {why}."
            yield self._about(name, "mirror-withheld", message, "Mend that, then sync.")
        elif state is State.VANISHED:
            message = "This copy was renamed or has vanished; an old mirror script may be running."
            yield self._about(name, "mirror-missing", message, command=SYNC)
        elif state is not State.BEHIND and survey.own.claims.get(name) != survey.hashes[name]:
            yield self._not_copied(name, _STALE_BECAUSE.get(state))

    def _index(self) -> Iterator[Finding]:
        survey = self.survey
        if INDEX_NAME in survey.memory.files:
            copy = survey.copy(INDEX_NAME)
            if copy is None:
                yield self._not_copied(INDEX_NAME, None)
            elif digest(merged_index(survey, copy, drops_pruned=False)) != digest(copy):
                yield self._not_copied(INDEX_NAME, "Its source has lines that this copy lacks")

    def _not_copied(self, name: str, stale_because: str | None) -> Finding:
        survey = self.survey
        if message := secret_name_message(survey, name):
            return finding("mirror-withheld", survey.folder, message, "Rename that file.")
        if secret := secret_in(survey, name, survey.memory.files[name]):
            where = f"Line {secret.line} of {survey.memory.path / name}"
            message = f"{where} holds a secret ({secret.kind}), so the file is not mirrored."
            fix = "Remove the value; if it is harmless, add `vaultkit:allow-secret` to that line."
            return self._about(name, "mirror-withheld", message, fix)
        if stale_because is None:
            message = f"This fact is in agent memory, and not in the mirror{self._age}."
            return self._about(name, "mirror-missing", message, command=SYNC)
        return self._about(name, "mirror-stale", f"{stale_because}{self._age}.", command=SYNC)

    @cached_property
    def _age(self) -> str:
        """Word the mirror's age, from the record or from git. A clone resets the files' times."""
        day = as_day(self.survey.own.checked)
        with suppress(GitError, VaultkitError):
            if day is None and (repo := Repo.find(self.context.root)):
                day = last_commit_day(repo, self.survey.folder)
        days = (datetime.date.today() - day).days if day else 0
        return f"; the mirror is {plural(days, 'day')} behind" if days > 0 else ""

    def _orphans(self) -> Iterator[Finding]:
        survey = self.survey
        awaited = {name for record in survey.everyone.values() for name in record.awaited}
        for name in survey.copies:
            is_held = name in survey.hashes or name in survey.lost or survey.claimants(name)
            if is_held or survey.memory.was_skipped(name):
                continue
            is_pruned = name in survey.pruned and survey.is_pruned(name, survey.copy_hash(name))
            retractions = survey.retractions(name)
            if is_pruned:
                yield self._orphan(name, "it was pruned, and something put it back")
            elif name in survey.own.claims and not retractions:
                yield self._orphan(name, "it has gone from this machine's agent memory")
            elif retractions:
                machine, day, _ = max(retractions)
                # With auto-sync this is how every deletion ends, and no agent loads the copy.
                severity: Severity | None = "info" if self.context.consent.auto_sync else None
                yield self._orphan(
                    name, f"it left the agent memory of {machine} on {day}", severity
                )
            elif name not in awaited:
                message = (
                    "No machine claims this copy: it was inherited from before any record, and is "
                    "perhaps the other machine's."
                )
                fix = "Run `vaultkit sync` there, or `restore` or `prune` it here."
                yield self._about(name, "mirror-orphan", message, fix, severity="info")

    def _orphan(self, name: str, why: str, severity: Severity | None = None) -> Finding:
        prune = ("prune", self.survey.path(name), "--reason", "No agent holds it any more")
        message, fix = (
            f"No machine claims this copy: {why}.",
            f"Archive it with {run_text(*prune)}.",
        )
        return self._about(name, "mirror-orphan", message, fix, prune, severity)

    def _graduates(self) -> Iterator[Finding]:
        survey = self.survey
        times = times_pruned(survey.tombstones.values())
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
            fix or f"Run {run_text(*command)}.",
            target=str(self.survey.memory.path / name),
            severity=severity,
            command=command or None,
        )
