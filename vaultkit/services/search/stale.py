"""Says which of the facts among the hits can no longer be trusted, and why."""

import time

from vaultkit.services.checks.finding import rules_in
from vaultkit.services.checks.runner import run
from vaultkit.services.checks.scope import Scope
from vaultkit.services.search.searchable import Searchable

_SECONDS = 2.0


def stale_reasons(notes: Searchable, paths: list[str]) -> dict[str, str]:
    """Return a reason for each of these memory files that `check` warns of."""
    files = {path: notes.context.root / path for path in paths}  # an agent's own path is absolute
    scope = Scope.of_notes(notes.survey, files.values(), notes.project)
    # A hit has a field of its own for a note that is superseded.
    result = run(scope, rules_in("notes").keys() - {"superseded"}, time.monotonic() + _SECONDS)
    notes.survey.warnings += result.warnings
    reasons = {}
    for path, file in files.items():
        if found := scope.doubts(file, result):
            more = f" `vaultkit check` has {len(found) - 1:,} more." if found[1:] else ""
            reasons[path] = found[0].message + more
    return reasons
