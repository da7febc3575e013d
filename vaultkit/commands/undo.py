"""`restore --undo`: give the agent back what auto-sync removed or replaced, on every machine."""

from dataclasses import dataclass, field, replace
from functools import partial

from vaultkit.content.memory.agent import writing_memory
from vaultkit.content.memory.changes import Change, find_change, keep_change
from vaultkit.content.memory.entry_lines import entry_lines, lines_of, with_line, without_entries
from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.mirror import Mirror, changing
from vaultkit.content.memory.pruning import lift_tombstones
from vaultkit.content.memory.survey import SourceSurvey
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.results.memory import RestoreResult
from vaultkit.core.base.text import encode
from vaultkit.core.git.draft import Draft, digest
from vaultkit.services.saving.mirroring import MirrorJob, require_accepted
from vaultkit.services.saving.run import Run


def undo_change(run: Run, number: int) -> RestoreResult:
    """Write the earlier texts as the agent would, so that they are mirrored as its corrections."""
    mirror = Mirror.read(require_accepted(run, "Nothing was undone."))
    mirror.own_record()  # refuses for a twin, and for a newer vaultkit's record
    change = find_change(mirror.ledger, number)
    _survey_for(mirror, change)
    mirroring, undoing = MirrorJob(run), _Undoing(run, change)
    run.save(jobs=[mirroring, undoing, mirroring], after_pull=mirroring)
    mirroring.report()
    return run.result(RestoreResult, restored=tuple(dict.fromkeys(undoing.restored)))


def _survey_for(mirror: Mirror, change: Change) -> SourceSurvey:
    for survey in mirror.surveys:
        is_its_folder = (survey.place.key, str(survey.memory.path)) == (
            change.source,
            change.folder,
        )
        if is_its_folder and survey.memory.is_readable:
            return survey
    raise VaultkitError(
        "no-project",
        f"Nothing was undone, since {change.folder} is not mirrored now, or cannot be read.",
        "`vaultkit status` shows each project's state.",
    )


@dataclass
class _Undoing:
    run: Run
    change: Change
    restored: list[str] = field(default_factory=list)

    def __call__(self, draft: Draft) -> str:
        run, change = self.run, self.change
        with changing(run.latest_context(), draft, run.dry_run) as mirror:
            survey = _survey_for(mirror, change)
            names = [name for name in change.after if self._is_undoable(survey, name)]
            for name in names:
                lift_tombstones(survey, name, digest(change.old_text(name)))
            if not run.dry_run:
                names = self._write(survey, names)
                keep_change(mirror.ledger, replace(change, is_told=True))
        self.restored += map(survey.path, [*names, *[INDEX_NAME] * bool(change.lines)])
        return f"vaultkit: undo what auto-sync changed on {run.machine}"

    def _is_undoable(self, survey: SourceSurvey, name: str) -> bool:
        known = (self.change.after[name], digest(self.change.old_text(name)))
        if survey.hashes.get(name) in known and not survey.memory.was_skipped(name):
            return True
        self._leave(survey, name)
        return False

    def _write(self, survey: SourceSurvey, names: list[str]) -> list[str]:
        written = []
        with writing_memory() as writer:
            memory = writer.open(survey.memory.path)
            for name in names:
                if memory.replace(name, survey.memory.files.get(name), self.change.old_text(name)):
                    written.append(name)
                else:
                    self._leave(survey, name)
            memory.edit_index(partial(_with_lines, self.change.lines))
        self.run.warn(*writer.warnings)
        return written

    def _leave(self, survey: SourceSurvey, name: str) -> None:
        self.run.leave_unfinished(
            f"{survey.memory.path / name} has changed again since, so it was left as it is. "
            f"The vault's history of {survey.path(name)} has its earlier texts."
        )


def _with_lines(lines: list[str], index: bytes) -> bytes:
    """Put lines back in an index. An entry takes the place of the one that its fact has now."""
    by_fact: dict[str, str] = {}
    for line in lines:
        (name, *_) = entry_lines(encode(line)).get(0, [line])
        by_fact.setdefault(name, line)  # a fact's earliest entry is the one that comes back
    for name, line in by_fact.items():
        if line not in lines_of(index):
            index = with_line(without_entries(index, [name] if name != line else []), line)
    return index
