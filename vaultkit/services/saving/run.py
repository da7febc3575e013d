"""`Run`: one command that writes, from its options to its result."""

import datetime
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from vaultkit.content.memory.journal import JournalEntry, journaled
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.machine import fix_machine_name
from vaultkit.core.base.results import WriteResult
from vaultkit.core.context import Context

if TYPE_CHECKING:
    from vaultkit.core.git.change import Change, Job, Outcome
    from vaultkit.core.git.draft import Draft
    from vaultkit.core.git.repo import Repo
    from vaultkit.services.saving.mirroring import MirrorJob

R = TypeVar("R")


class Run:
    """Holds what every write needs, so that a command only says what to change.

    A command calls `save` or `refuse_secrets` and then `result`. The result collects every save and
    warning of the run. Git and the scanner are imported on first use, since some commands need
    neither.
    """

    def __init__(
        self, context: Context | None = None, *, push: bool = True, dry_run: bool = False
    ) -> None:
        """Start a run. A command that needs no vault, or has yet to create one, has no context."""
        self._context = context
        self.push = push
        self.dry_run = dry_run
        self.is_unattended = False  # nobody reads the result, as after a session
        self.today = datetime.date.today()
        self.outcome = WriteResult(dry_run=dry_run)
        self.included: set[str] = set()  # the person's own files that it was told to commit
        # Set by a command that also corrects notes which nobody named: those that were named.
        self.named: set[str] | None = None
        self._jobs_landed = True

    @property
    def context(self) -> Context:
        assert self._context, "this command has no vault"
        return self._context

    @property
    def optional_context(self) -> Context | None:
        """The vault, for a command that can do without one."""
        return self._context

    def use(self, context: Context) -> None:
        """Go on with this vault and these settings."""
        self._context = context
        vars(self).pop("repo", None)

    @cached_property
    def repo(self) -> "Repo | None":
        """The vault's repository, or None for a vault without git."""
        from vaultkit.core.git.repo import Repo

        return Repo.find(self.context.root)

    @property
    def machine(self) -> str:
        """This machine's name. It is stored at first use, since the vault will know it by that."""
        if not (self.dry_run or self.context.machine.name_is_fixed):
            self._context = replace(self.context, machine=fix_machine_name())
        return self.context.machine.name

    @property
    def mirrored(self) -> tuple[str, ...]:
        """The files in the mirror that the run has changed, without those that carry questions."""
        changed = filter(self.context.settings.is_mirrored, self.outcome.changed)
        return tuple(path for path in changed if "/.questions/" not in path)

    def latest_context(self) -> Context:
        """Return the settings as they are now, for a job that may run after a pull."""
        name = self.machine
        latest = self.context.reloaded()
        return replace(latest, machine=replace(latest.machine, name=name))

    def warn(self, *warnings: str) -> None:
        self.outcome = replace(self.outcome, warnings=_joined(self.outcome.warnings, warnings))

    def leave_unfinished(self, *warnings: str) -> None:
        """Say that something is left for a later run, which makes the exit code 3."""
        self.warn(*warnings)
        self.outcome = replace(self.outcome, finished=False)

    def refuse_secrets(self, texts: Mapping[str, bytes | str]) -> None:
        """Refuse typed text that holds a secret. Each key names its text in the refusal."""
        from vaultkit.core.secrets.detect import refuse_secrets

        refuse_secrets(texts)

    def refuse_secret_files(self, files: Mapping[str, bytes | str]) -> None:
        """Refuse files that hold a secret, unless `allow_secrets` lists their vault paths."""
        from vaultkit.core.secrets.detect import refuse_secrets

        context = self.context
        try:
            refuse_secrets(files, context.settings.allow_secrets)
        except VaultkitError as error:
            raise VaultkitError(
                error.code, error.message, " ".join([error.fix, *context.exemption_notice])
            ) from error

    def save(
        self,
        change: "Change | None" = None,
        *,
        typed: Mapping[str, str] | None = None,
        jobs: "Sequence[Job]" = (),
        after_pull: "Job | None" = None,
    ) -> "Outcome":
        """Scan a change, then commit and push it and the jobs, or rehearse them in a dry run.

        `typed` is the user's text by name, so that a refusal gives their own line numbers. Jobs
        scan what they write themselves. A refusal is raised only while nothing has been written.
        """
        from vaultkit.services.saving.save import save

        saved = save(self, change, typed or {}, jobs, after_pull)
        self.included.update(x.path for x in (change.edits if change else ()) if x.included)
        self.add(saved.result)
        self._jobs_landed = saved.landed
        return saved

    def add(self, step: WriteResult) -> None:
        """Count one step's result towards the run's. The last step says what landed."""
        before = self.outcome
        self.outcome = replace(
            before,
            commit=step.commit or before.commit,
            landed=step.landed,
            pushed=step.pushed,
            finished=before.finished and step.finished,
            changed=_joined(before.changed, step.changed),
            pulled=_joined(before.pulled, step.pulled),
            warnings=_joined(before.warnings, step.warnings),
        )

    @property
    def took_effect(self) -> bool:
        """Whether the last save landed, or would have but for the dry run."""
        return (self.outcome.landed and self._jobs_landed) or self.dry_run

    def finishable(
        self, command: str, subject: str, **arguments: Any
    ) -> AbstractContextManager[None]:
        """Return a block that the next write finishes if it is killed. See `commands/start.py`."""
        if self.dry_run:
            return nullcontext()
        return journaled(self.context.root, JournalEntry(command, subject, arguments, self.push))

    def side_run(self) -> "Run":
        """Return a run with the same options, for work whose commits this one does not report."""
        return Run(self.context, push=self.push, dry_run=self.dry_run)

    def result(self, kind: type[R], **own: Any) -> R:
        """Make the command's result from its own fields and those that the run has collected."""
        names = {field.name for field in fields(kind)}  # type: ignore[arg-type]
        collected = {name: value for name, value in vars(self.outcome).items() if name in names}
        return kind(**collected | own)


def _joined(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*first, *second)))


class LazyMirrorJob:
    """Acts as a `MirrorJob`, but imports that slow code only if the vault mirrors any memory."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._job: MirrorJob | None = None

    def __call__(self, draft: "Draft") -> str:
        if self._job is None:
            context = self.run.latest_context()  # a pull may have brought the first source
            if not (context.settings.sources or context.consent.takes_later_projects):
                return ""
            from vaultkit.services.saving.mirroring import MirrorJob

            self._job = MirrorJob(self.run)
        return self._job(draft)

    @property
    def retracted(self) -> set[str]:
        return self._job.retracted if self._job else set()

    def finish(self) -> None:
        if self._job:
            self._job.finish()
