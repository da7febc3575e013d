"""Lists the newest notes, and turns ranked notes into the hits that a search returns."""

import datetime
from collections.abc import Collection

from vaultkit.results.reading import Hit
from vaultkit.search.fulltext import ASIDE, GAP
from vaultkit.search.passages import Excerpt, quote
from vaultkit.search.ranking import Ranked
from vaultkit.search.searchable import Searchable

# The secret check guards what is written to the vault. These files have not been through it.
_UNSCANNED = ("project", "memory", "parked")
# So much of the text on each side of a snippet is scanned. It holds the longest private key.
_CONTEXT_CHARS = 8000


def newest_first(notes: Searchable, paths: Collection[str]) -> list[str]:
    """Order notes by their dates, and those of one day by their files' times.

    Undated notes come last, and so does a date in the future, which is a slip or a plan.
    """
    tomorrow = datetime.date.today() + datetime.timedelta(1)

    def age(path: str) -> tuple[int, int, str]:
        day = notes.day(path)
        if day is None or day > tomorrow:
            return 0, 0, path
        return -day.toordinal(), -notes.modified(path), path

    return sorted(paths, key=age)


def listed(notes: Searchable, paths: Collection[str], limit: int) -> list[Ranked]:
    """Return the newest notes, each with its opening words, or with a log's last entry."""
    ranked = []
    for path in newest_first(notes, paths)[:limit]:
        if document := notes.document(path):
            body, _, aside = document.body.partition(ASIDE)
            start = body.rfind("\n## ") + 1 if notes.origin(path) == "project" else 0
            ranked.append(Ranked(path, 0.0, Excerpt(body or aside, start)))
    return ranked


def hits_of(notes: Searchable, ranked: list[Ranked]) -> tuple[Hit, ...]:
    stale = _stale_reasons(notes, [found.path for found in ranked])
    archive = f"{notes.context.settings.archive}/"
    hits = []
    for path, score, excerpt, *_ in ranked:
        title = notes.note(path).title
        if notes.origin(path) in _UNSCANNED:
            title, excerpt = _masked(title, excerpt)
        hit = Hit(
            path=path,
            title=title,
            kind=notes.kind(path),
            date=notes.day(path),
            score=round(score, 4),
            snippet=quote(excerpt),
            superseded=notes.is_superseded(path),
            superseded_by=notes.replaced.get(path),
            archived=path.startswith(archive),
            stale=stale.get(path),
            origin=notes.origin(path),
        )
        hits.append(hit)
    return tuple(hits)


def _stale_reasons(notes: Searchable, paths: list[str]) -> dict[str, str]:
    memory = [p for p in paths if notes.origin(p) == "memory" or notes.survey.in_mirror(p)]
    if not memory:
        return {}
    from vaultkit.search.stale import stale_reasons

    return stale_reasons(notes, memory)


def _masked(title: str, excerpt: Excerpt) -> tuple[str, Excerpt]:
    """Mask secrets before a snippet is cut, since half of a token would not be recognised."""
    from vaultkit.admission.secrets import mask_secrets

    start = max(excerpt.offset - _CONTEXT_CHARS, 0)
    before = excerpt.text[start : excerpt.offset].replace(GAP, "")
    text = before + excerpt.text[excerpt.offset : excerpt.offset + _CONTEXT_CHARS].replace(GAP, "")
    masked = mask_secrets(text)
    if masked != text:
        excerpt = Excerpt(masked, min(len(mask_secrets(before)), len(masked)))
    return mask_secrets(title), excerpt
