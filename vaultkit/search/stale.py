"""Says which of the facts among the hits can no longer be trusted, and why."""

from collections.abc import Iterable
from pathlib import Path

from vaultkit.audit.memory import expired
from vaultkit.audit.project import check_fact, project_notes
from vaultkit.files import home_relative, within
from vaultkit.search.searchable import Searchable
from vaultkit.staleness.cached import VerdictCache
from vaultkit.text import decode, readable

# Git may have moved since the working project was last checked. This is the wait for a new answer.
REFRESH_SECONDS = 2.0


def stale_reasons(notes: Searchable, paths: list[str]) -> dict[str, str]:
    """Return a reason for each of these memory files that has expired, or that git contradicts.

    The working project is held against git now. Other projects get the last answer of `check`.
    """
    own = {path: Path(path) for path in paths if notes.origin(path) == "memory"}
    own |= {path: notes.mirrored[path] for path in paths if path in notes.mirrored}
    _refresh(notes, own.values())
    checkouts = dict.fromkeys(own, VerdictCache(notes.project))
    checkouts |= _mirrored_checkouts(notes, [path for path in paths if path not in own])
    is_dismissed = notes.context.settings.is_dismissed
    reasons = {}
    for path in paths:
        text = readable(decode(notes.data(path) or b""))
        found = [(item.code, item.target, item.message) for item in expired(path, text)]
        if path in checkouts:
            proved = checkouts[path].last_proved(text)
            found += [(verdict.code, verdict.target, verdict.message) for verdict in proved]
        subject = home_relative(path) if notes.origin(path) == "memory" else path
        messages = [
            message
            for code, target, message in found
            if not is_dismissed(code, subject) and not is_dismissed(code, target)
        ]
        if len(messages) > 1:
            reasons[path] = f"{messages[0]} `vaultkit check` has {len(messages) - 1:,} more."
        elif messages:
            reasons[path] = messages[0]
    return reasons


def _refresh(notes: Searchable, facts: Iterable[Path]) -> None:
    def check() -> None:
        standing = project_notes(notes.context, notes.project)
        for fact in facts:
            check_fact(notes.context, fact, notes.project, standing)

    try:
        within(REFRESH_SECONDS, check)
    except TimeoutError:
        notes.survey.warnings.append(
            "Git was too slow to show whether these facts are still true. "
            "Run `vaultkit check --repo .` to mark the stale ones."
        )


def _mirrored_checkouts(notes: Searchable, paths: list[str]) -> dict[str, VerdictCache]:
    """Return the checkout that each mirrored file is about, where this machine has one."""
    if not paths:
        return {}
    places = [place for place in notes.survey.standing.sources if place.checkout]
    found: dict[str, VerdictCache] = {}
    # The home folder's mirror holds the others, so the longest folder comes last and wins.
    for place in sorted(places, key=lambda place: len(place.folder)):
        if inside := [path for path in paths if path.startswith(f"{place.folder}/")]:
            found |= dict.fromkeys(inside, VerdictCache(place.root))
    return found
