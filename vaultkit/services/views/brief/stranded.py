"""Says which handoffs, open or ended, describe work that is still on another machine."""

import datetime
from contextlib import suppress

from vaultkit.content.handoffs.handoff import uncommitted_of
from vaultkit.content.handoffs.journal import AGENT, ASK, NOTES
from vaultkit.content.handoffs.threads import QUIET_DAYS, FiledHandoff
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import within
from vaultkit.core.base.text import plural, some
from vaultkit.core.git.runner import GitError
from vaultkit.core.projects.subject import Subject
from vaultkit.services.views.brief.ageing import Ageing
from vaultkit.services.views.brief.handoffs import GIT_SECONDS
from vaultkit.services.views.brief.history import WorkHistory
from vaultkit.services.work.machines import seen_at, work_elsewhere


def stranded_handoffs(history: WorkHistory, warnings: list[str]) -> dict[FiledHandoff, str]:
    """Return the handoffs whose work is not all here, each with a clause that says where it is.

    A machine's last handoff on a branch speaks for its earlier ones.
    """
    threads, lead = history.threads, history.lead
    recent = datetime.date.today() - datetime.timedelta(QUIET_DAYS)
    last = {(one.summary.machine, one.summary.branch): one for one in reversed(threads.all)}
    foreign = [
        one
        for one in threads.all
        if one.summary.machine not in ("", history.mirror.machine)
        and (one is lead or one is last[one.summary.machine, one.summary.branch])
        and (one is lead or one in threads.open or one.summary.day >= recent)
    ]
    if history.checkout:
        Ageing(warnings).date(
            [one for one in foreign if one in threads.ended], history.checkout.top
        )
    return {one: clause for one in foreign if (clause := _whereabouts(history, one))}


def _whereabouts(history: WorkHistory, handoff: FiledHandoff) -> str:
    note, summary, age = handoff.document, handoff.summary, handoff.age
    if note is None or not age.is_known:
        return ""
    is_pushed, is_committed = settled_since(history, handoff)
    was_unpushed = note.value_of("pushed") == "false" and not is_pushed
    files = [path for path in uncommitted_of(note) or () if path not in age.committed]
    files = [path for path in files if not _is_journal(history, path)]
    commit, held = f"commit {summary.commit[:10]}", []
    # `git_warnings` gives the commit of an open handoff that leads.
    is_told = handoff is history.lead and handoff not in history.threads.ended
    if was_unpushed and not age.has_commit and not is_told:
        held.append(f"{commit} was not pushed")
    # A machine with no record may have been renamed, and may even be this one.
    is_unknown = not held and summary.machine not in history.mirror.records.readable
    if files and is_unknown and age.has_commit and history.checkout:
        with suppress(GitError, TimeoutError, VaultkitError):
            if set(files) <= set(within(GIT_SECONDS, history.checkout.uncommitted)):
                files = []
    if files and not is_committed:
        held.append(f"{plural(len(files), 'file')} had uncommitted changes ({some(files)})")
    if held:
        return (
            f"it {'may still be' if is_unknown else 'is'} only on {summary.machine}, "
            f"as far as git here shows: {', and '.join(held)}. "
            f"{'Commit and push' if files and not is_committed else 'Push'} it there, then fetch."
        )
    # The commit of an ended side branch never arrives if that branch was squashed.
    is_shown = handoff is history.lead or handoff in history.threads.open or handoff.is_on("")
    is_awaited = age.has_commit is False and not was_replaced(history, handoff)
    if summary.commit and is_awaited and is_shown and not is_told:
        fix = "Run `git fetch`. If that does not bring it, it was rewritten."
        return f"its {commit} from {summary.machine} is not here. {fix}"
    return ""


def _is_journal(history: WorkHistory, path: str) -> bool:
    """Say whether it is a file that `ask` and `log` write, and leave uncommitted."""
    folder, _, name = path.rpartition("/")
    repo = history.checkout
    return name in (ASK, NOTES) and bool(
        not folder or (repo and (repo.top / folder / AGENT).exists())
    )


def was_replaced(history: WorkHistory, handoff: FiledHandoff) -> bool:
    """Say whether its absent commit is no longer awaited: all was pushed, and git has fetched."""
    repo, written = history.checkout, handoff.summary.written_by
    return bool(repo and repo.has_fetched_after(written)) and settled_since(history, handoff)[0]


def settled_since(history: WorkHistory, handoff: FiledHandoff) -> tuple[bool, bool]:
    """Say whether its machine has since recorded that branch as pushed, and as committed too."""
    mirror, summary = history.mirror, handoff.summary
    later = [
        work
        for machine, work in work_elsewhere(mirror.records, mirror.machine)
        if machine == summary.machine
        and seen_at(work).timestamp() > summary.written_by
        and history.project.owns(Subject.recorded("", [work.path], work.remote))
    ]
    own = [work for work in later if work.branch == summary.branch or not work.branch]
    if any(work.branch for work in own):  # so it is none of the unnamed that are kept local
        own = [work for work in own if work.branch or work.is_checked_out]
    is_pushed = bool(later) and all(work.is_pushed for work in own)
    return is_pushed, is_pushed and not any(work.uncommitted for work in later)
