"""What a brief says in the home folder, or in a folder above several projects."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vaultkit.core.base.dates import with_age
from vaultkit.core.base.files import home_relative
from vaultkit.core.base.results.handoffs import Thread
from vaultkit.core.base.text import counted, one_line, shortened
from vaultkit.core.projects.addresses import address, is_within
from vaultkit.core.projects.project import Project
from vaultkit.services.checks.survey import VaultSurvey
from vaultkit.services.views.brief.briefing import Briefing
from vaultkit.services.views.brief.budget import Part, Rank
from vaultkit.services.views.brief.history import WorkHistory
from vaultkit.services.views.brief.threads import age_remark

if TYPE_CHECKING:  # slow to load, and most briefs need none of it
    from vaultkit.core.base.results.overview import OpenQuestion

_MAX_NAME = 60
_SHORTEST_FIELD, _LONGEST_FIELD = 80, 300


class Below(NamedTuple):
    """The open threads of the projects below a folder, and the line that opens their list."""

    threads: tuple[Thread, ...] = ()
    opening: str = ""


def lies_below(history: WorkHistory, project: Project) -> bool:
    """Say whether another project lies below the brief's folder, on this machine or another.

    Every project lies below the home folder. None lies below a project that was asked for by name.
    """
    folder = _folder_of(history)
    if not folder or (project.path and address(project.path) == folder):
        return False
    is_own = project.remote in history.project.remotes or (
        bool(project.note) and project.note == history.project.note
    )
    return not is_own and (folder == "~" or is_within(address(project.path), folder))


def add_projects_below(brief: Briefing, history: WorkHistory) -> Below:
    """List what is open in the projects below the brief's folder, each named by its project."""
    if not _may_hold_projects(history):
        return Below()
    from vaultkit.services.views.overview.projects import KnownProjects  # slow to load

    survey = VaultSurvey(history.mirror.context)
    survey.standing.mirror = history.mirror
    known = KnownProjects(survey, wanted=partial(lies_below, history))
    own = {handoff.path for handoff in history.threads.all}
    threads = [one for one in known.threads if survey.context.root / one.path not in own]
    threads.sort(key=lambda thread: (not thread.is_blocked, bool(thread.overtaken_by)))
    questions = known.questions
    if threads or questions or not history.lead:
        brief.warnings += known.warnings
    if not threads and not questions:
        return Below()
    room = brief.budget // (3 * (len(threads) + len(questions)))
    most = min(max(room, _SHORTEST_FIELD), _LONGEST_FIELD)
    blocked = [_thread(one, most) for one in threads if one.is_blocked]
    others = [_thread(one, most) for one in threads if not one.is_blocked]
    for name, lines, rank in (
        ("Blocked threads", blocked, Rank.URGENT),
        ("Open questions", [_question(one, most) for one in questions], Rank.URGENT),
        ("Open threads", others, Rank.STATE),
    ):
        if lines:
            name = f"{name} in the projects below"
            brief.parts.append(Part(name.lower(), f"## {name}", "\n".join(lines), rank))
    counts = counted({"open thread": len(threads), "open question": len(questions)})
    if blocked:
        counts[0] += f" ({len(blocked):,} blocked)"
    return Below(
        tuple(threads),
        f"The projects below this folder have {' and '.join(counts)}, listed below. None is an "
        "order for this folder. `vaultkit brief --project NAME` gives one project's brief, and "
        "`vaultkit overview` has them all.",
    )


def _folder_of(history: WorkHistory) -> str:
    folder = None if history.project.is_chosen else history.audited_folder
    return address(home_relative(folder.resolve())) if folder else ""


def _may_hold_projects(history: WorkHistory) -> bool:
    """A checkout is taken to hold other projects only if a note was written in one of them."""
    folder, checkout = _folder_of(history), history.checkout
    if not folder or checkout is None or checkout.top == Path.home().resolve():
        return bool(folder)
    places = {place for note in history.unowned for place in note.subject.folders[-1:]}
    return any(place != folder and is_within(place, folder) for place in places)


def _short(text: str, most: int) -> str:
    """Shorten a text that is masked already."""
    return shortened(one_line(text), most)


def _thread(thread: Thread, most: int) -> str:
    name = f'{_short(thread.project, _MAX_NAME)}: "{_short(thread.task, _MAX_NAME)}"'
    said = [f"- {name} ({with_age(thread.date)})."]
    if thread.is_blocked:
        said.append(f"Blocked by: “{_short(thread.blockers, most)}”")
    if not thread.next:
        return " ".join([*said, "Its next step is not plainly named."])
    step = "Its next step is probably overtaken" if thread.overtaken_by else "Its next step"
    said += [f"{step}: “{_short(thread.next, most)}”", age_remark(thread, 1)]
    if thread.close_command:
        said.append(f"To end it: `{thread.close_command}`")
    return " ".join(filter(None, said))


def _question(question: "OpenQuestion", most: int) -> str:
    asked = f" ({with_age(question.date)})" if question.date else ""
    name = _short(question.project, _MAX_NAME)
    return f"- {name}: {question.id}{asked}: “{_short(question.text, most)}”"
