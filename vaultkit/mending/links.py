"""Corrections for the links to a note that git shows was renamed."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from vaultkit.audit.survey import Survey
from vaultkit.graph.resolve import Resolver
from vaultkit.mending.mends import Mend
from vaultkit.notes.links import Link
from vaultkit.notes.names import stem_of
from vaultkit.results.audit import Finding

_WIKILINK_TARGET = re.compile(r"!?\[\[\s*(.*?)\s*(?:\\?\||#|\]\])")
_MARKDOWN_TARGET = re.compile(r".*\]\(\s*(?:<([^#>]*)|([^\s#]*?)(?=[\s#]|\)$))", re.DOTALL)


def renamed_links(survey: Survey, findings: Iterable[Finding]) -> Iterator[Mend]:
    broken = {(f.path, f.line, f.target): f for f in findings if f.code == "broken-link"}
    if not broken:
        return
    present = set(survey.index.files)
    renames = {old: new for old, new in survey.renames.items() if new in present}
    former = Resolver(renames)
    for source in {path for path, _, _ in broken if path and path.lower().endswith(".md")}:
        for link in survey.index.notes[source].links:
            item = broken.get((source, link.line, link.target))
            old_paths = former.winners(link.target, source) if item else ()
            new_paths = {renames[path] for path in old_paths}
            if item and len(new_paths) == 1:
                target = _new_target(survey, link, source, old_paths[0], new_paths.pop())
                if text := _retargeted(link, target):
                    yield Mend(item, source, link.line, link.text, text)


def _new_target(survey: Survey, link: Link, source: str, old: str, new: str) -> str:
    """Write the new path in the link's own style: relative, by name alone, or whole."""
    folder = posixpath.dirname(source)
    from_here = posixpath.normpath(posixpath.join(folder, link.target))
    is_relative = from_here in (old, old.removesuffix(".md"))
    name = posixpath.basename(new)
    if link.target.startswith(".") or (is_relative and link.markdown):
        target = posixpath.relpath(new, folder or ".")
    elif "/" not in link.target and survey.index.resolver.winners(stem_of(name), source) == (new,):
        target = name
    else:
        target = new
    return target if link.target.lower().endswith(".md") else target.removesuffix(".md")


def _retargeted(link: Link, target: str) -> str | None:
    """Return the link with another target, and its label and heading as they were."""
    if not link.markdown and re.search(r"[\[\]|#^]", target):
        return None  # no wikilink can hold that name
    match = (_MARKDOWN_TARGET if link.markdown else _WIKILINK_TARGET).match(link.text)
    if match is None or match.lastindex is None:
        return None
    is_bare_address = match.lastindex == 2
    if is_bare_address:
        target = re.sub(r"[ ()%]", lambda sign: quote(sign[0]), target)
    start, end = match.span(match.lastindex)
    return link.text[:start] + target + link.text[end:]
