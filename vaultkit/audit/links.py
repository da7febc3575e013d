"""Links that lead nowhere or to a guess, and notes that nothing links to."""

from collections.abc import Iterator
from functools import lru_cache

from vaultkit.audit.finding import Finding, Severity, finding
from vaultkit.audit.survey import Survey
from vaultkit.graph.suggest import NearNames, Suggester
from vaultkit.graph.walk import is_note
from vaultkit.notes.anchors import Anchors, heading_text
from vaultkit.notes.links import Link

CODES = frozenset({"broken-link", "broken-anchor", "ambiguous-link", "orphan"})
_INSTRUCTIONS = ("README.md", "AGENTS.md", "CLAUDE.md")


def find(survey: Survey) -> list[Finding]:
    return list(_LinkAudit(survey).findings())


class _LinkAudit:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._settings = survey.context.settings
        self._notes = survey.index.notes
        self._suggester = Suggester(survey.index, lambda: survey.renames)
        self._advice = lru_cache(2000)(self._advise)

    def findings(self) -> Iterator[Finding]:
        survey = self._survey
        winners_of = survey.index.resolver.winners
        linked = set()
        anchored: dict[str, list[tuple[str, int, str]]] = {}
        for source, note in self._notes.items():
            is_audited = source in survey.audited
            for link in note.links:
                winners = winners_of(link.target, source)
                if winners and winners[0] != source:
                    linked.add(winners[0])
                if not is_audited:
                    continue
                if not winners:
                    if not self._is_excused(source, link.target):
                        yield self._broken(source, link)
                elif len(winners) > 1:
                    yield _ambiguous(source, link, winners)
                elif link.subpath and is_note(winners[0]):
                    anchored.setdefault(winners[0], []).append((source, link.line, link.subpath))
        for target, uses in anchored.items():
            yield from self._broken_anchors(target, uses)
        yield from self._orphans(linked)

    def _is_excused(self, source: str, target: str) -> bool:
        if "{{" in target or "<%" in target:  # a template's variable
            return True
        return self._survey.in_mirror(source) and self._survey.fact_named(target) is not None

    def _advise(self, target: str) -> str:
        if likely := self._suggester.suggest(target):
            return f"Link to {likely.path} instead: {likely.reason}."
        return "Create the note, or correct or remove the link."

    def _broken(self, source: str, link: Link) -> Finding:
        target = link.target
        message, fix = f'No file is named "{target}".', self._advice(target)
        if self._notes[source].has_stray_bytes and not target.isascii():
            message += " This note is not UTF-8, and was read as Windows-1252."
            fix = "Save the note as UTF-8."
        severity: Severity = "warning" if source in self._settings.indexes else "info"
        return finding(
            "broken-link", source, message, fix, line=link.line, target=target, severity=severity
        )

    def _broken_anchors(self, target: str, uses: list[tuple[str, int, str]]) -> Iterator[Finding]:
        if self._notes[target].unreadable:
            return
        entries = self._notes[target].anchors
        anchors = Anchors(entries)
        headings = None
        for source, line, subpath in uses:
            if anchors.has(subpath):
                continue
            kind = {"^": "block", "[": "footnote"}.get(subpath[0], "heading")
            fix = f"Add that {kind}, or correct the part of the link after the #."
            if kind == "heading":
                headings = headings or NearNames(heading_text(e) for e in entries if e[0] == "#")
                if near := headings.nearest(subpath):
                    fix = f'Link to the heading "{near}" instead.'
            message = f'{target} has no {kind} "{subpath}".'
            yield finding(
                "broken-anchor", source, message, fix, line=line, target=f"{target}#{subpath}"
            )

    def _orphans(self, linked: set[str]) -> Iterator[Finding]:
        settings = self._settings
        fix = f"Link to it from a related note or {settings.index}, or archive it."
        for path in self._survey.audited:
            if path in linked or not is_note(path) or path in (settings.index, *_INSTRUCTIONS):
                continue
            # A session has its own finding.
            if not (settings.is_session(path) or self._survey.is_found_by_place(path)):
                yield finding("orphan", path, "Nothing links to this note.", fix)


def _ambiguous(source: str, link: Link, winners: tuple[str, ...]) -> Finding:
    more = f" or {len(winners) - 2:,} more" if len(winners) > 2 else ""
    return finding(
        "ambiguous-link",
        source,
        f'"{link.target}" may open {winners[0]} or {winners[1]}{more}.',
        f"Write the whole path, such as {winners[0].removesuffix('.md')}, or rename one.",
        line=link.line,
        target=link.target,
    )
