"""Finds the note that a dead link means, if it was certainly renamed. `fix` and `link` ask here."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from vaultkit.core.base.results.checks import Finding
from vaultkit.core.base.text import decode
from vaultkit.core.git.project_history import ProjectHistory
from vaultkit.core.git.repo import Repo
from vaultkit.core.index.relinking import NOT_LINKS, Rename, moved_link
from vaultkit.core.index.resolve import Resolver
from vaultkit.core.notes.links import Link, scan_links
from vaultkit.services.checks.fixes.mends import Mend, apply
from vaultkit.services.checks.loaded import read_loaded
from vaultkit.services.checks.path_spots import is_generated
from vaultkit.services.checks.prose import STRUCK
from vaultkit.services.checks.staleness.moves import FileBody, Moves, is_same_file
from vaultkit.services.checks.survey import VaultSurvey

# A link that is struck out is meant to be the old one.
_SPARED = f"{STRUCK.pattern}|{NOT_LINKS}"


class Renames:
    """The vault's certain renames: those in git's history, and the `uncommitted` ones."""

    def __init__(self, repo: Repo, uncommitted: Mapping[str, str]) -> None:
        past = ProjectHistory(repo.top)
        self._prefix = repo.prefix
        self._uncommitted = uncommitted
        self._moves = Moves(past)
        gone = (path for path in self._moves.deletions if not self._moves.is_folder(path))
        former = [path.removeprefix(repo.prefix) for path in gone if path.startswith(repo.prefix)]
        self._former = Resolver(dict.fromkeys([*former, *uncommitted]))

    def of(self, link: Link, source: str) -> Rename | None:
        """Follow a dead link. If it fits several former files, all must have become one."""
        old_paths = self._former.winners(link.target, source)
        new_paths = set(map(self._new_path, old_paths))
        new = new_paths.pop() if len(new_paths) == 1 else None
        return Rename(old_paths[0], new) if new else None

    def _new_path(self, old: str) -> str | None:
        if old in self._uncommitted:
            return self._uncommitted[old]
        move = self._moves.follow(self._prefix + old)
        if not (move and move.is_certain and move.path.startswith(self._prefix)):
            return None
        new = move.path.removeprefix(self._prefix)
        return self._uncommitted.get(new, new)


def uncommitted_renames(
    vanished: Mapping[str, bytes], arrived: Mapping[str, bytes], neighbours: Iterable[bytes]
) -> dict[str, str]:
    """Pair committed files that are gone with the new files that certainly hold their text.

    `neighbours` are the texts of the files beside them, which may be from the same template.
    """
    texts = [data.replace(b"\r\n", b"\n") for data in (*vanished.values(), *arrived.values())]
    by_path = dict(zip((*vanished, *arrived), texts, strict=True))
    counts = Counter([*texts, *(data.replace(b"\r\n", b"\n") for data in neighbours)])
    bodies = {text: FileBody(text) for text in counts}

    def is_certain(old: str, new: str) -> bool:
        was, now = by_path[old], by_path[new]
        if was == now:
            return bool(was.strip()) and counts[was] == 2
        rivals = (body for text, body in bodies.items() if text not in (was, now))
        keeps_its_name = posixpath.basename(old) == posixpath.basename(new)
        has_twin = counts[was] > 1 or counts[now] > 1
        return not has_twin and is_same_file(bodies[was], bodies[now], rivals, keeps_its_name)

    return {old: new for old in vanished for new in arrived if is_certain(old, new)}


def renamed_links(survey: VaultSurvey, findings: Iterable[Finding]) -> list[Mend]:
    """Return the corrections for those of the broken links whose note's rename is committed."""
    broken = {(f.path, f.line, f.target): f for f in findings if f.code == "broken-link"}
    repo = survey.repo if broken else None
    if repo is None or repo.commit_at("HEAD") is None:
        return []
    sources = {path for path, _, _ in broken if path and path.lower().endswith(".md")}

    def find() -> Iterator[Mend]:
        renames, index = Renames(repo, {}), survey.index
        for source in sorted(sources):
            linked = {(link.line, target) for link, target in index.links_from(source)}
            for link in index.notes[source].links:
                item = broken.get((source, link.line, link.target))
                rename = renames.of(link, source) if item else None
                # A line that links to both names is about the rename.
                if not (item and rename) or (link.line, rename.new) in linked:
                    continue
                if text := moved_link(link, source, rename, index.resolver):
                    yield Mend(item, source, link.line, link.text, text, _SPARED, rename.new)

    mends = survey.attempt("git's renames", lambda: list(find())) or []
    return [mend for mend in mends if _is_sound(survey, mend)]


def _is_sound(survey: VaultSurvey, mend: Mend) -> bool:
    """Read the corrected note back, since a name can break the frontmatter or another link."""
    file = read_loaded(survey.context.root / mend.path, is_memory=False)
    if file is None or is_generated(file.text):
        return False
    links = scan_links(decode(apply(file.text.encode(), [mend])[0]))
    return len(links) == len(scan_links(file.text)) and any(x.text == mend.new for x in links)
