"""A project's newest handoff, whether it is in the continuity folder or still parked."""

import re
from contextlib import suppress
from dataclasses import dataclass

from vaultkit.context import Context
from vaultkit.continuity.briefing import Source
from vaultkit.continuity.catalog import Catalog, Entry, stated_day
from vaultkit.continuity.contradictions import branch_of
from vaultkit.continuity.drive import Drive, DriveError, some
from vaultkit.continuity.fields import Note, parse_note
from vaultkit.continuity.identity import Subject
from vaultkit.continuity.layout import HANDOFFS
from vaultkit.continuity.projects import Identified
from vaultkit.files import home_relative
from vaultkit.text import plural
from vaultkit.workflows.parked import find_parked

_NO_HANDOFF = re.compile(
    r"/(?:_|(?:readme|index|(?:00.)?(?:handoff.)?template)\.md$)", re.IGNORECASE
)


@dataclass(frozen=True)
class Latest:
    name: str
    source: Source
    note: Note
    subject: Subject


def latest_handoff(
    context: Context, catalog: Catalog | None, who: Identified, warnings: list[str]
) -> Latest | None:
    parked, trouble = find_parked(context)
    warnings += trouble
    if parked:
        warnings.append(
            f"{plural(len(parked), 'handoff')} parked in {home_relative(parked[0].drive.root)}. "
            "Run `vaultkit sync` once the continuity folder can be reached."
        )
    places: list[tuple[Catalog, list[str] | None]] = [(catalog, None)] if catalog else []
    for drive in dict.fromkeys(one.drive for one in parked):
        places.append((Catalog(drive), [one.name for one in parked if one.drive is drive]))
    matches: list[tuple[Entry, Drive]] = []
    others: list[Entry] = []
    for place, paths in places:
        try:
            search = place.newest(paths or _handoffs(place.drive), who.project)
        except DriveError as error:
            warnings.append(str(error))
            continue
        matches += [(search.newest, place.drive)] if search.newest else []
        others += search.others
        if search.unread:
            warnings.append(
                f"The drive is slow: {plural(search.unread, 'older handoff')} not read yet. "
                "Each brief reads more of them."
            )
    if not matches:
        warnings += _unmatched(others, None, who)
        return None
    entry, drive = max(matches, key=lambda match: match[0].order)
    warnings += _unmatched(others, entry, who)
    data = drive.read_many([entry.path]).get(entry.path)
    if data is None:
        warnings.append(f"This project's newest handoff, {entry.path}, could not be read.")
        return None
    path, note = drive.root / entry.path, parse_note(data)
    if note.is_from_the_future:
        warnings.append(f"{entry.path} is from a newer vaultkit and may be misread. Upgrade.")
    if not (stated_day(entry.path, note) or note.date("updated")):
        warnings.append(
            f"{entry.path} has no date that can be read, so its file's time is used. "
            "Start its name with YYYY-MM-DD."
        )
    is_parked = catalog is None or drive is not catalog.drive
    name = f"Handoff {home_relative(path)}, parked" if is_parked else f"Handoff {entry.path}"
    return Latest(name, Source(str(path), entry.day), note, entry.subject)


def branch_handoff(
    catalog: Catalog, who: Identified, latest: Latest, branch: str | None
) -> list[str]:
    """With an agent in each worktree, the project's newest handoff is often another's."""
    if branch and branch_of(latest.note) not in ("", branch):
        with suppress(DriveError):
            if own := catalog.newest_on(branch, _handoffs(catalog.drive), who.project):
                where = home_relative(catalog.drive.root / own.path)
                return [f"This branch has an earlier handoff of its own: {where}."]
    return []


def _handoffs(drive: Drive) -> list[str]:
    return [path for path in drive.notes(HANDOFFS) if not _NO_HANDOFF.search(path)]


def _unmatched(others: list[Entry], match: Entry | None, who: Identified) -> list[str]:
    newer = [
        entry
        for entry in others
        if not entry.subject.names_a_project(who.known) and (not match or entry.order > match.order)
    ]
    if not newer:
        return []
    paths = [entry.path for entry in sorted(newer, key=lambda entry: entry.order, reverse=True)]
    count = plural(len(newer), "newer handoff" if match else "handoff")
    return [f"{count} matched no project: {some(paths)}. Add a `Repo:` line to say which."]
