"""`restore`: bring this machine's agent memory up to date from the mirror."""

from collections.abc import Container
from dataclasses import dataclass, field, replace

from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.gitsync.draft import Draft
from vaultkit.gitsync.outcome import Job
from vaultkit.memory import restoring
from vaultkit.memory.mirror import Mirror
from vaultkit.memory.refresh import refresh
from vaultkit.memory.survey import SourceSurvey
from vaultkit.results import WriteResult
from vaultkit.workflows.mirroring import MirrorJob
from vaultkit.workflows.save import save, with_fixed_name


@dataclass(frozen=True, kw_only=True)
class RestoreResult(WriteResult):
    """Each fact is named by its path in the mirror."""

    restored: tuple[str, ...] = ()
    retired: tuple[str, ...] = ()


@dataclass
class RestoreJob(MirrorJob):
    """Writes to agent memory, then records that in the mirror."""

    only: Container[str] | None = None  # mirror paths
    dry_run: bool = False
    done: dict[str, bool] = field(default_factory=dict)  # path -> whether it is still there

    def mirror_first(self, draft: Draft) -> str:
        """So that the vault holds every text that is about to be replaced."""
        context = self.current_context()
        self.note(refresh(Mirror(context, draft), before_restore=True))
        return f"vaultkit: mirror agent memory from {context.machine.name}"

    def keep_replaced_texts(self, draft: Draft) -> str:
        mirror = Mirror(self.current_context(), draft)
        for survey in self._surveys(mirror):
            restoring.keep_replaced_texts(survey, self._plan(survey))
        return "vaultkit: archive the facts that restore replaces"

    def __call__(self, draft: Draft) -> str:
        mirror = Mirror(self.current_context(), draft)
        for survey in self._surveys(mirror):
            steps = self._plan(survey)
            failed = {} if self.dry_run else restoring.carry_out(survey, steps)
            done = (step for step in steps if step.name not in failed)
            self.done |= {survey.path(step.name): step.new is not None for step in done}
            self.complete &= not failed
            self.warnings += (
                f"{survey.source.folder / name} was not restored: {why}. Mend that, then run "
                "`vaultkit restore`."
                for name, why in failed.items()
            )
        if not self.dry_run:
            del mirror.surveys  # read the sources again, and keep the records
            self.note(refresh(mirror))
        return f"vaultkit: record the agent memory of {self.context.machine.name}"

    def _surveys(self, mirror: Mirror) -> list[SourceSurvey]:
        mirror.records.own(self.context.machine.name)  # refuses a newer vaultkit's record
        usable = (survey for survey in mirror.surveys if survey.source.is_readable)
        return [s for s in usable if not (s.source.problem and mirror.is_excused(s))]

    def _plan(self, survey: SourceSurvey) -> list[restoring.Restoration]:
        names = None
        if self.only is not None:
            names = {n for n in (*survey.copies, *survey.hashes) if survey.path(n) in self.only}
        return restoring.plan(survey, names)


def restore(context: Context, *, push: bool, dry_run: bool) -> RestoreResult:
    context = with_fixed_name(context, dry_run)
    job = RestoreJob(context, dry_run=dry_run)
    first = job.mirror_first
    pulled = save(context, jobs=[first], after_pull=first, push=push, dry_run=dry_run).result
    if not job.current_context().settings.sources:
        raise VaultkitError(
            "no-sources",
            "This vault mirrors no agent memory, so there is nothing to restore.",
            "Choose some with `vaultkit init --memory PROJECT`.",
        )
    jobs: list[Job] = [first, job.keep_replaced_texts, job]
    is_reachable = push and pulled.finished
    result = job.added_to(save(context, jobs=jobs, push=is_reachable, dry_run=dry_run).result)
    result = replace(
        result,
        finished=result.finished and pulled.finished,
        commit=result.commit or pulled.commit,
        changed=tuple(dict.fromkeys((*pulled.changed, *result.changed))),
        pulled=tuple(dict.fromkeys((*pulled.pulled, *result.pulled))),
        warnings=tuple(dict.fromkeys((*pulled.warnings, *result.warnings))),
    )
    return RestoreResult(
        restored=tuple(path for path, is_there in job.done.items() if is_there),
        retired=tuple(path for path, is_there in job.done.items() if not is_there),
        **vars(result),
    )
