"""Finds the handoff that the user means by a path, a file name or a task."""

from functools import partial

from vaultkit.content.handoffs.threads import FiledHandoff
from vaultkit.core.base.text import some
from vaultkit.core.index.naming import Candidate, choose
from vaultkit.services.views.brief.history import History


def handoff_named(history: History, given: str) -> FiledHandoff:
    """Look among this project's open threads, then its other handoffs, then all projects'."""

    def tasks(handoff: FiledHandoff) -> list[str]:
        return [given if handoff.has_task(given) else handoff.task]

    threads = history.threads
    # Of one project's handoffs for a task, the latest stands for the thread.
    latest = [handoff for handoff in threads.all if handoff.has_task(given)][:1]
    groups = [
        [Candidate(one.label, str(one.path), partial(tasks, one)) for one in handoffs]
        for handoffs in (threads.open, latest, threads.all, history.filed.handoffs)
    ]
    fix = "`vaultkit brief` lists a project's open threads."
    if threads.open:
        fix = f"Open in {history.project.title}: {some([one.label for one in threads.open])}."
    file = choose(given, *groups, kind="handoff", fix=fix).file
    return next(one for one in (*threads.all, *history.filed.handoffs) if str(one.path) == file)
