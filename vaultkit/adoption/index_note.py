"""Weighs the evidence for each note that may be the vault's map."""

import operator
import posixpath
from collections import Counter
from functools import cache
from typing import NamedTuple

from vaultkit.adoption import words
from vaultkit.adoption.guess import Contender, Guess, choose
from vaultkit.adoption.obsidian import home_page
from vaultkit.config import Settings
from vaultkit.dated_names import name_dates
from vaultkit.graph.index import LinkIndex
from vaultkit.notes.names import stem_of
from vaultkit.text import plural

# What a note's name and place add to its score.
_HOME_PAGE = 6.0
_MAP_AT_THE_TOP = 5.0
_NAMED_AS_HOME = 4.5
_WIKI_CATALOGUE = 4.5
_LESSER_MAP_AT_THE_TOP = 4.3
_EMPTY_MAP_AT_THE_TOP = 3.8
_MAP_IN_A_MAP_FOLDER = 3.5
_README_WITH_LINKS = 3.0
_QUALIFIED_MAP_AT_THE_TOP = 2.0
_IN_A_MAP_FOLDER = 1.5
_AT_THE_TOP = 1.0
_MAP_OF_A_FOLDER = 0.5
# What its links add, at most.
_FOR_REACH = 4.0
_FOR_SPREAD = 2.0
_FOR_SESSIONS = 2.5
# The scores that make a note a candidate, and the map. Some names are enough by themselves.
_WORTH_SHOWING = 2.0
_ENOUGH = 4.5
# A note that is linked directly counts in full, and one that is further away counts for less.
_BY_DISTANCE = (1.0, 0.7, 0.3)
_CONTENDERS = 30
# A note with more text than this for each link is prose that has links, and less of a map.
_BYTES_PER_LINK = 200
_FOR_AGENTS = {"claude", "agents", "gemini", "skill", "changelog", "license", "contributing"}


class _Sign(NamedTuple):
    """A piece of evidence, as a score and in words."""

    score: float
    reason: str


def guess_index(graph: LinkIndex, notes: list[str], sessions: str) -> Guess:
    """Rank the notes by their names and places, and by how much of the vault they lead to."""
    vault = _Links(graph, notes, sessions)
    standing = {path: _standing(path, vault) for path in _possible_maps(notes)}
    if (page := home_page(graph.root)) and (home := graph.resolver.resolve(page, "")) in standing:
        standing[str(home)] = _Sign(_HOME_PAGE, "Obsidian opens it at start-up")
    if catalogue := _wiki_catalogue(standing, vault):
        standing[catalogue] = _Sign(_WIKI_CATALOGUE, "the catalogue of the vault's wiki")

    by_links = sorted(standing, key=lambda path: -len(vault.linked_from(path)))
    by_standing = sorted(by_links, key=lambda path: -standing[path].score)
    contenders = dict.fromkeys([*by_standing[:_CONTENDERS], *by_links[:_CONTENDERS]])
    if by_standing and standing[by_standing[0]].score >= _MAP_IN_A_MAP_FOLDER:
        # What a well-named map leads to is part of that map, and so is a list of sessions.
        best_named = by_standing[0]
        parts = set().union(*vault.rings(best_named), filter(vault.lists_sessions, contenders))
        # A map in a folder may link back up to the README, which then stays its rival.
        rival = _README_WITH_LINKS if "/" in best_named else _MAP_IN_A_MAP_FOLDER
        for path in parts.intersection(contenders):
            if standing[path].score < rival:
                del contenders[path]
    scored = [_scored(path, standing[path], vault) for path in contenders]
    guess = choose((pair for pair in scored if pair[0] > _WORTH_SHOWING), _ENOUGH)
    if not guess.candidates:
        return guess
    best, *rivals = (standing[contender.path].score for contender in guess.candidates)
    is_sure_by_name = best >= _ENOUGH and all(best > rival for rival in rivals)
    if is_sure_by_name or (guess.is_sure and _can_be_sure(guess.candidates[0].path, best, vault)):
        return Guess(guess.candidates, is_sure=True)
    # If the default is among the likeliest, falling back on it creates no second map.
    for contender in guess.candidates:
        if contender.path.lower() == Settings.index.lower():
            return Guess((contender,), is_sure=True)
    return Guess(guess.candidates)


def _wiki_catalogue(standing: dict[str, _Sign], vault: "_Links") -> str | None:
    """Return `wiki/index.md`, if it covers the wiki and no note outside that is named as a map.

    An agent that keeps a wiki leaves its sources outside, unlinked, and they may be most notes.
    """
    maps = [path for path, sign in standing.items() if sign.score >= _MAP_IN_A_MAP_FOLDER]
    if any(_top_folder(path).lower() != "wiki" for path in maps):
        return None
    catalogues = (path for path in maps if path.lower() == "wiki/index.md")
    return next(filter(vault.covers_its_folder, catalogues), None)


def _can_be_sure(path: str, standing: float, vault: "_Links") -> bool:
    """Tell whether a high score makes a note the map, and not just a long list of something."""
    if standing >= _README_WITH_LINKS:
        return True
    return standing >= _AT_THE_TOP and vault.reaches_most(path) and not vault.lists_sessions(path)


def _possible_maps(notes: list[str]) -> list[str]:
    dated = name_dates(notes)
    return [
        path
        for path in notes
        if path.count("/") <= 2
        and path not in dated
        and stem_of(path).lower().strip("_") not in _FOR_AGENTS
        and not words.SET_ASIDE.is_in(stem_of(path))
    ]


def _scored(path: str, standing: _Sign, vault: "_Links") -> tuple[float, Contender]:
    is_well_named = standing.score >= _README_WITH_LINKS
    links = vault.weigh(path, is_well_named)
    reason = "; ".join(filter(None, (standing.reason, links.reason)))
    return standing.score + links.score, Contender(path, reason)


def _standing(path: str, vault: "_Links") -> _Sign:
    """Return what a note's name and folder say for it."""
    folder, name = posixpath.dirname(path), stem_of(path)
    is_map = words.MAPS.is_in(name)
    is_whole = is_map and all(
        words.WHOLE_VAULT.is_in(word) or words.FILLERS.is_in(word)
        for word in words.MAPS.others_in(name)
    )
    # A home page is the map even if it is made of queries, or reaches little of a large vault.
    is_home = is_whole and words.HOME_PAGES.is_in(name)
    if not folder:
        if is_whole:
            score = _LESSER_MAP_AT_THE_TOP if words.LESSER_MAPS.is_in(name) else _MAP_AT_THE_TOP
            if not vault.linked_from(path):
                score = _NAMED_AS_HOME if is_home else _EMPTY_MAP_AT_THE_TOP
            return _Sign(score, "named as a map, at the top")
        if is_map and len(words.words_of(name)) <= 3:
            return _Sign(_QUALIFIED_MAP_AT_THE_TOP, "named as a map, at the top")
        if name.lower() == "readme" and len(vault.linked_from(path)) >= 5:
            return _Sign(_README_WITH_LINKS, "the vault's README")
        return _Sign(_AT_THE_TOP, "at the top")
    if is_whole and (words.WHOLE_VAULT.is_in(name) or vault.is_central(folder)):
        score = _NAMED_AS_HOME if is_home and _is_for_maps(folder) else _MAP_IN_A_MAP_FOLDER
        return _Sign(score, "named as a map, in a central folder")
    if _is_for_maps(folder):
        return _Sign(_IN_A_MAP_FOLDER, "in a folder of maps")
    if is_map:
        return _Sign(_MAP_OF_A_FOLDER if "/" not in folder else 0.0, "named as a map")
    return _Sign(0.0, "")


def _is_for_maps(folder: str) -> bool:
    name = posixpath.basename(folder)
    return words.MAPS.is_in(name) and len(words.MAPS.others_in(name)) <= 2


class _Links:
    """The links between the notes that are in use."""

    def __init__(self, graph: LinkIndex, notes: list[str], sessions: str) -> None:
        self._graph = graph
        self._notes = set(notes)
        self._sessions = {path for path in notes if path.startswith(f"{sessions}/")}
        self._sizes = Counter(_top_folder(path) for path in notes)
        self.linked_from = cache(self._linked_from)

    def _linked_from(self, path: str) -> set[str]:
        targets = self._graph.targets_of(path)
        return {target for target in targets if target and target in self._notes} - {path}

    def is_central(self, folder: str) -> bool:
        """Tell whether a folder is for the vault as a whole, and not for one subject."""
        if "/" in folder:
            return False
        is_named = _is_for_maps(folder) or words.MAP_FOLDERS.is_in(folder)
        is_first = folder.startswith("00") and not words.OTHER_DATED_NOTES.is_in(folder)
        holds_nearly_all = self._sizes[folder] >= 0.9 * len(self._notes)
        return is_named or is_first or holds_nearly_all

    def rings(self, path: str) -> list[set[str]]:
        """Return the notes that are one, two and three links away from a note."""
        reached, rings = {path}, [{path}]
        for _ in _BY_DISTANCE:
            linked = {target for source in rings[-1] for target in self.linked_from(source)}
            rings.append(linked - reached)
            reached |= linked
        return rings[1:]

    def reaches_most(self, path: str) -> bool:
        """Tell whether a note leads to most of the others within three links."""
        return sum(map(len, self.rings(path))) * 2 >= len(self._notes)

    def covers_its_folder(self, path: str) -> bool:
        """Tell whether a note leads to most of the notes and subfolders that lie beside it."""
        folder = f"{posixpath.dirname(path)}/"

        def entries(notes: set[str]) -> set[str]:
            return {n.removeprefix(folder).split("/")[0] for n in notes if n.startswith(folder)}

        return len(entries(set().union(*self.rings(path)))) * 2 > len(entries(self._notes))

    def lists_sessions(self, path: str) -> bool:
        """Tell whether most of a note's links are to sessions."""
        direct = self.linked_from(path)
        return len(direct & self._sessions) * 2 > len(direct)

    def weigh(self, path: str, is_well_named: bool) -> _Sign:
        """Return what a note's links say for it."""
        direct = self.linked_from(path)
        if not direct:
            return _Sign(0.0, "it links to no note")
        rings = self.rings(path)
        sizes = [len(ring) for ring in rings]
        others = len(self._notes) - 1
        # A map of most other notes is no worse for listing no session.
        without_sessions = others - len(self._sessions.difference(*rings, [path]))
        if is_well_named and sum(sizes) * 2 > without_sessions:
            others = without_sessions
        score = _FOR_REACH * sum(map(operator.mul, _BY_DISTANCE, sizes)) / others
        # A map of the vault points into many folders, and a map of one subject into its own.
        elsewhere = {_top_folder(target) for target in direct} - {_top_folder(path), ""}
        score += _FOR_SPREAD * min(len(elsewhere) / 4, 1)
        reason = f"it leads to {sum(sizes):,} of {plural(others, 'other note')}"
        listed = len(direct & self._sessions)
        if listed and listed * 2 >= len(self._sessions):
            score += _FOR_SESSIONS * min(listed / 3, 1)
            reason += f" and lists {plural(listed, 'session')}"
        if not is_well_named:
            # Any note that links to the map reaches as far, and so does a long essay.
            size = (self._graph.root / path).stat().st_size
            score *= min(len(direct) / min(5, others), 1)
            score *= min(len(self._graph.notes[path].links) * _BYTES_PER_LINK / size, 1)
        return _Sign(score, reason)


def _top_folder(path: str) -> str:
    return path.partition("/")[0] if "/" in path else ""
