"""Corrections for the links to a note that was certainly renamed."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from vaultkit.audit.survey import Survey
from vaultkit.gitsync.past import Past
from vaultkit.gitsync.repo import Repo
from vaultkit.graph.resolve import Resolver
from vaultkit.mending.mends import Mend, apply
from vaultkit.notes.links import Link, scan_links
from vaultkit.notes.names import stem_of
from vaultkit.results.audit import Finding
from vaultkit.staleness.layout import is_generated
from vaultkit.staleness.loaded import read_loaded
from vaultkit.staleness.moves import Moves
from vaultkit.staleness.present import Present
from vaultkit.staleness.prose import STRUCK
from vaultkit.text import decode

_WIKILINK_TARGET = re.compile(r"!?\[\[\s*(.*?)\s*(?:\\?\||#|\]\])")
_MARKDOWN_TARGET = re.compile(r".*\]\(\s*(?:<([^#>]*)|([^\s#]*?)(?=[\s#]|\)$))", re.DOTALL)
# Text that looks like a link there is none, or is meant to be the old one.
_SPARED = rf"{STRUCK.pattern}|%%.*?%%|``.+?``|`[^`]+`"


def renamed_links(survey: Survey, findings: Iterable[Finding]) -> list[Mend]:
    broken = {(f.path, f.line, f.target): f for f in findings if f.code == "broken-link"}
    repo = survey.repo if broken else None
    if repo is None or repo.commit_at("HEAD") is None:
        return []
    sources = {path for path, _, _ in broken if path and path.lower().endswith(".md")}

    def find() -> list[Mend]:
        renames = _Renames(survey, repo)
        return [mend for source in sorted(sources) for mend in renames.mends_in(source, broken)]

    return survey.attempt("git's renames", find) or []


class _Renames:
    def __init__(self, survey: Survey, repo: Repo) -> None:
        past = Past(repo.top)
        self._survey = survey
        self._prefix = repo.prefix
        self._moves = Moves(past, Present(past))
        gone = (path for path in self._moves.deletions if not self._moves.is_folder(path))
        self._former = Resolver(
            path.removeprefix(repo.prefix) for path in gone if path.startswith(repo.prefix)
        )

    def mends_in(
        self, source: str, broken: dict[tuple[str | None, int | None, str | None], Finding]
    ) -> Iterator[Mend]:
        index = self._survey.index
        linked = {(link.line, target) for link, target in index.links_from(source)}
        for link in index.notes[source].links:
            item = broken.get((source, link.line, link.target))
            old_paths = self._former.winners(link.target, source) if item else ()
            new_paths = set(map(self._new_path, old_paths))
            new = new_paths.pop() if len(new_paths) == 1 else None
            # A line that links to both names is about the rename.
            if item and new and (link.line, new) not in linked:
                target = _new_target(self._survey, link, source, old_paths[0], new)
                if text := _retargeted(link, target):
                    mend = Mend(item, source, link.line, link.text, text, _SPARED, leads_to=new)
                    if self._is_sound(mend):
                        yield mend

    def _new_path(self, old: str) -> str | None:
        move = self._moves.follow(self._prefix + old)
        if move and move.is_certain and move.path.startswith(self._prefix):
            return move.path.removeprefix(self._prefix)
        return None

    def _is_sound(self, mend: Mend) -> bool:
        """Read the mended note back: the link must open the renamed note, and break no other."""
        file = read_loaded(self._survey.context.root / mend.path, is_memory=False)
        if file is None or is_generated(file.text):
            return False
        links = scan_links(decode(apply(file.text.encode(), [mend])[0]))
        winners = self._survey.index.resolver.winners
        return len(links) == len(scan_links(file.text)) and any(
            link.text == mend.new and winners(link.target, mend.path) == (mend.leads_to,)
            for link in links
        )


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
