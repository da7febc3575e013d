"""Checks the copies that agent memory has left behind, since an editor shows those."""

from dataclasses import replace

from vaultkit.core.base.results.checks import CheckResult, MemoryNote
from vaultkit.services import checks
from vaultkit.services.checks.finding import codes_of
from vaultkit.services.checks.runner import in_order
from vaultkit.services.checks.scope import CheckScope
from vaultkit.services.views.notes import with_notes


def with_outdated_copies(scope: CheckScope, result: CheckResult) -> CheckResult:
    """Add what is true of each such copy. What both texts share is told of the copy alone."""
    standing = scope.standing
    result = replace(result, notes=(*(result.notes or ()), *_without_copies(scope, result)))
    copies = {
        label: f"{memory.mirror}/{name}"
        for memory in standing.memories
        for name in memory.mirrored
        if (label := standing.label_of(memory, name)) != f"{memory.mirror}/{name}"
    }
    if not copies:
        return result
    paths = set(copies.values())
    own = CheckScope.of_notes(scope.vault, map(standing.file_at, paths), standing.root)
    own.with_places = True
    older = with_notes(own, checks.run(own, scope.codes - codes_of("mirror")))
    known = {(x.path, x.code, x.target) for x in result}
    added = [x for x in older if x.path in paths and (x.path, x.code, x.target) not in known]
    told = {(x.path, x.code, x.target) for x in added}
    kept = [x for x in result if (copies.get(x.path or ""), x.code, x.target) not in told]
    found = in_order(kept + added)
    return replace(
        result,
        findings=tuple(found),
        counts={level: sum(x.severity == level for x in found) for level in result.counts},
        notes=(*(result.notes or ()), *(note for note in older.notes or () if note.path in paths)),
    )


def _without_copies(scope: CheckScope, result: CheckResult) -> list[MemoryNote]:
    """List a fact that has no copy under the copy's path too, since its finding is there."""
    standing, missing = scope.standing, {x.path for x in result if x.code == "mirror-missing"}
    paths = {
        standing.label_of(memory, name): path
        for memory in standing.memories
        for name in memory.loaded.keys() - memory.mirrored.keys()
        if (path := f"{memory.mirror}/{name}") in missing
    }
    return [
        replace(note, path=paths[note.path]) for note in result.notes or () if note.path in paths
    ]
