"""Adds to a check's result what an editor needs: projects, places, and each note's state."""

from collections.abc import Iterator
from dataclasses import replace

from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.receipts import TRUE
from vaultkit.core.base.results.checks import CheckResult, MemoryNote, Reviewed
from vaultkit.services.checks.finding import codes_about_words, codes_of
from vaultkit.services.checks.places import placed
from vaultkit.services.checks.scope import CheckScope
from vaultkit.services.checks.verification.states import ReviewedPassage
from vaultkit.services.checks.verification.watching import coverage_of
from vaultkit.services.views.overview.labels import ProjectLabels
from vaultkit.services.views.overview.projects import KnownProjects


def with_notes(scope: CheckScope, result: CheckResult) -> CheckResult:
    """Complete the result of a scope that was checked `with_places`."""
    labels = ProjectLabels(scope, KnownProjects(scope.vault).source_titles if scope.vault else {})
    doubts = codes_about_words() | codes_of("reviewed") | {"expired", "superseded"}
    doubted = {item.path for item in result if item.code in doubts and item.severity != "info"}
    notes = {note.path: note for note in _notes(scope, labels, doubted)}
    findings = (
        replace(item, project=project) if (project := labels.of(item)) else item
        for item in placed(scope, result.findings, notes.keys())
    )
    return replace(
        result, findings=tuple(findings), notes=tuple(notes.values()), memory=labels.coverage()
    )


def _notes(
    scope: CheckScope, labels: ProjectLabels, doubted: set[str | None]
) -> Iterator[MemoryNote]:
    verification, standing = scope.verification, scope.standing
    counted = set(verification.passages)
    for notes in verification.projects:
        project = labels.of_notes(notes)
        # A fact's line in the index is counted with the fact, but is part of the index's text too.
        with_a_line: dict[str, list[ReviewedPassage]] = {label: [] for label in notes.by_label}
        for one in verification.passages_of(notes):
            for label in {excerpt.note.label for excerpt in one.passage.excerpts}:
                with_a_line[label].append(one)
        for label, passages in with_a_line.items():
            if standing.project not in (None, notes.root) and counted.isdisjoint(passages):
                continue
            fact = standing.fact_at(label)
            is_fact = bool(fact and fact[0].mirror and fact[1].rpartition("/")[2] != INDEX_NAME)
            coverage = coverage_of(x for x in passages if x in counted and x.note == label)
            is_sound = label not in doubted and counted.issuperset(passages)
            reviewed = _reviewed(passages) if is_sound else None
            yield MemoryNote(label, project, is_fact, coverage, reviewed)


def _reviewed(passages: list[ReviewedPassage]) -> Reviewed | None:
    """Vouch for a whole note or not at all, and name a commit only if every proof held at it."""
    if any(one.state not in ("verified", "uncheckable") for one in passages):
        return None
    proved = [claim for one in passages for claim in one.claims if claim.verdict == TRUE]
    if not (day := min((claim.day or "" for claim in proved), default="")):
        return None
    commits = {None if claim.is_uncommitted else claim.at.get("commit") for claim in proved}
    return Reviewed(day, (commits.pop() or None) if len(commits) == 1 else None)
