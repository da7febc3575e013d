"""Lists the newest notes, and turns ranked notes into the hits that a search returns."""

import datetime
from collections.abc import Collection

from vaultkit.masking.masker import Masker
from vaultkit.results.reading import Hit
from vaultkit.search.fulltext import ASIDE
from vaultkit.search.passages import Excerpt, quote
from vaultkit.search.ranking import Ranked
from vaultkit.search.searchable import Searchable, document_of
from vaultkit.search.tokens import GAP, normalized

# A snippet's place in a masked note is found again by this many characters, the most first.
_ANCHOR_CHARS = (80, 40, 20, 10, 5)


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
    masker, hits = Masker(notes.context.root), []
    for path, score, excerpt, *_ in ranked:
        title, excerpt = _shown(notes, masker, path, excerpt)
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
    masker.save()
    return tuple(hits)


def _stale_reasons(notes: Searchable, paths: list[str]) -> dict[str, str]:
    memory = [p for p in paths if notes.origin(p) == "memory" or notes.survey.in_mirror(p)]
    if not memory:
        return {}
    from vaultkit.search.stale import stale_reasons

    return stale_reasons(notes, memory)


def _shown(notes: Searchable, masker: Masker, path: str, excerpt: Excerpt) -> tuple[str, Excerpt]:
    """Return a hit's title and excerpt. If it has a secret, they come from the masked note."""
    title, data = notes.note(path).title, notes.data(path)
    if data is None:  # the file has just gone, so its indexed text cannot be checked
        return title, Excerpt("")
    masked = masker.note(path, data, notes.context.settings.allow_secrets)
    if masked is None:
        return title, excerpt
    from vaultkit.admission.secrets import MASK
    from vaultkit.graph.parse import parse_note

    data = masked.encode(errors="replace")
    note = parse_note(path, data)
    text = normalized(document_of(path, note, data).body).replace(ASIDE, "\n")
    wanted = normalized(excerpt.text[excerpt.offset :].replace(GAP, ""))
    offsets = (text.find(start) for start in (*(wanted[:n] for n in _ANCHOR_CHARS), MASK))
    return note.title, Excerpt(text, next((offset for offset in offsets if offset >= 0), 0))
