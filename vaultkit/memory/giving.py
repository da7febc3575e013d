"""Carries out a restore in agent memory, and keeps the base in step with each write."""

from functools import partial

from vaultkit.errors import VaultkitError
from vaultkit.files import explain
from vaultkit.gitsync.draft import digest
from vaultkit.memory.agent import AgentMemory, merge_both, writing_memory
from vaultkit.memory.changes import keep_change, untold_change
from vaultkit.memory.comparing import has_text, say_the_same
from vaultkit.memory.copying import Report
from vaultkit.memory.entry_lines import lines_of, without_entries
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.mirror import Mirror
from vaultkit.memory.publishing import refill_message
from vaultkit.memory.restoring import Plan, Restoration
from vaultkit.memory.survey import SourceSurvey
from vaultkit.text import decode


def write_to_agent(
    mirror: Mirror, plans: list[Plan], report: Report, *, is_automatic: bool
) -> list[Plan]:
    """Carry the plans out, and return the steps that were taken. The others are reported."""
    done: list[Plan] = []
    if not plans:
        return done
    ledger, earlier = mirror.ledger, mirror.ledger.changes
    with report.attempt("The restore was not finished."):
        with writing_memory() as writer:
            # Saved first, so that a kill leaves no removal untold, and no wipe half forgotten.
            _save(mirror, plans, is_automatic)
            try:
                for survey, steps in plans:
                    if is_automatic and survey.memory.problem and survey.was_here:
                        report.warnings.append(refill_message(survey))
                    memory = writer.open(survey.memory.path)
                    done.append((survey, [s for s in steps if _take(survey, s, memory, report)]))
            finally:
                ledger.changes = earlier
                _save(mirror, done, is_automatic)
        report.warnings += writer.warnings
    return done


def _save(mirror: Mirror, plans: list[Plan], is_automatic: bool) -> None:
    for survey, steps in plans if is_automatic else ():
        _note_change(mirror, survey, steps)
    mirror.save_bases([survey for survey, _ in plans])


def _take(survey: SourceSurvey, step: Restoration, memory: AgentMemory, report: Report) -> bool:
    """Take one step, or report why that failed."""
    base, path = survey.base, memory.folder / step.name
    try:
        if step.name == INDEX_NAME:
            memory.edit_index(partial(_with_step, step))
            base.index = decode(step.base or b"")
        elif memory.replace(step.name, step.old, step.new):
            base.agree(step.name, None if step.new is None else digest(step.new))
        else:
            raise VaultkitError("cannot-write", "The agent has just changed it.", "Let it finish.")
        base.folder = str(memory.folder)
        if step.new is not None:
            times = path.stat()
            base.times[step.name] = [times.st_mtime_ns, times.st_ctime_ns]
        return True
    except VaultkitError as error:
        why = str(error)
    except OSError as error:
        why = str(explain(error))
    report.fail(f"{path} was not restored. {why} Then run `vaultkit restore`.")
    return False


def _with_step(step: Restoration, index: bytes) -> bytes:
    """Make the step's change to the index, around any lines that the agent has written since."""
    if index == step.old:
        return step.new or b""
    merged = merge_both(step.old or b"", index, step.new or b"")
    return index if merged is None else merged


def _note_change(mirror: Mirror, survey: SourceSurvey, steps: list[Restoration]) -> None:
    """Keep what these steps remove or replace, for the next brief and for `restore --undo`."""
    change = untold_change(mirror.ledger, survey.place.key, str(survey.memory.path))
    removed = [step.name for step in steps if step.new is None]
    for step in steps:
        if step.old is None:
            continue
        if step.name == INDEX_NAME and has_text(step.old):
            kept = {*lines_of(step.new or b""), *change.lines}
            lost = [line for line in lines_of(step.old) if line.strip() and line not in kept]
            change.lines += lost
            others = lines_of(without_entries(step.old, [*removed, *survey.pruned]))
            change.has_other_lines |= not set(lost).isdisjoint(others)
        elif step.name in change.after or not say_the_same(step.old, step.new):
            change.add(step.name, step.old, None if step.new is None else digest(step.new))
    keep_change(mirror.ledger, change)
