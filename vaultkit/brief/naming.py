"""Finds the handoff that the user means by a path, a file name or a task."""

import os
from pathlib import Path

from vaultkit.brief.history import History
from vaultkit.continuity.threads import FiledHandoff
from vaultkit.errors import VaultkitError
from vaultkit.files import typed_path
from vaultkit.text import caseless, one_line, plural, some


def handoff_named(history: History, given: str) -> FiledHandoff:
    """Look among this project's open threads, then its other handoffs, then all projects'."""
    name = _plain(given)
    if "/" in name and (file := typed_path(given.strip())).is_file():
        real = Path(os.path.realpath(file)).as_posix()
    else:
        real = ""

    def is_meant(handoff: FiledHandoff) -> bool:
        path = f"/{_plain(handoff.path.as_posix())}"
        if path.endswith(f"/{name}") or name == _plain(handoff.task) or handoff.has_task(given):
            return True
        return bool(real) and Path(os.path.realpath(handoff.path)).as_posix() == real

    for handoffs in (history.threads.open, history.threads.all, history.filed.handoffs):
        meant = sorted(filter(is_meant, handoffs), key=lambda one: one.summary.order, reverse=True)
        # Of one project's handoffs for a task, the latest stands for the thread.
        if len(meant) == 1 or (meant and handoffs is history.threads.all):
            return meant[0]
        if meant:
            raise VaultkitError(
                "ambiguous-note",
                f'"{given}" fits {plural(len(meant), "handoff")}: '
                f"{some([handoff.label for handoff in meant])}.",
                "Give the path of the one that you mean.",
            )
    fix = "`vaultkit brief` lists a project's open threads."
    if labels := [handoff.label for handoff in history.threads.open]:
        fix = f"Open in {history.project.title}: {some(labels)}."
    raise VaultkitError("no-note", f'No handoff has the name or the task "{given}".', fix)


def _plain(name: str) -> str:
    return caseless(one_line(name)).replace("\\", "/").strip("[]").removesuffix(".md")
