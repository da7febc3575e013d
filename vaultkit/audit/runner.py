"""Runs the families of findings that were asked for, and leaves out what was dismissed."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from importlib import import_module

from vaultkit.audit.finding import CODES, codes_of
from vaultkit.audit.survey import Survey
from vaultkit.config import Settings
from vaultkit.continuity.layout import is_external
from vaultkit.errors import VaultkitError
from vaultkit.results.audit import CheckResult, Finding, Severity

_LEVELS: tuple[Severity, ...] = ("error", "warning", "info")


_ORDER = {code: position for position, code in enumerate(CODES)}


def findings_of(survey: Survey, codes: set[str]) -> CheckResult:
    """Look for these codes, and count what the user has not dismissed."""
    return counted(find_all(survey, codes), survey.context.settings, survey.warnings)


def counted(
    found: list[Finding], settings: Settings | None, warnings: Iterable[str]
) -> CheckResult:
    """Make a result of the findings that are not dismissed. Only a vault has dismissals."""
    kept = [item for item in found if not (settings and is_dismissed(settings, item))]
    counts = Counter(item.severity for item in kept)
    return CheckResult(
        tuple(kept),
        {level: counts[level] for level in _LEVELS},
        len(found) - len(kept),
        tuple(dict.fromkeys(warnings)),
    )


def find_all(survey: Survey, codes: set[str]) -> list[Finding]:
    """Return the findings with these codes, dismissed or not, the most urgent first."""
    found: list[Finding] = []
    survey.wanted = codes
    for family in _families(survey, codes):
        what = ", ".join(sorted(codes & codes_of(family)))
        own = survey.attempt(what, partial(_find, family, survey)) or ()
        # Whoever asks for a code must learn that it could not be looked for.
        found += (item for item in own if item.code in codes or item.code == "not-checked")
    return in_order(found)


def in_order(found: list[Finding]) -> list[Finding]:
    """Sort by severity, code and path. `needs-review` keeps its own order, likeliest first."""
    proved = {(item.path, item.target) for item in found if item.code == "stale-reference"}
    # Sorting group by group takes less memory than one sort key for each of 100,000 findings.
    groups: dict[tuple[int, int], list[Finding]] = {}
    for item in found:
        # Git's proof says more of the same path than that it does not exist.
        if not (item.code == "dead-path" and (item.path, item.target) in proved):
            groups.setdefault((_LEVELS.index(item.severity), _ORDER[item.code]), []).append(item)
    for group in groups.values():
        if group[0].code != "needs-review":
            group.sort(key=lambda item: item.path or "")
    return [item for rank in sorted(groups) for item in groups[rank]]


def _families(survey: Survey, codes: set[str]) -> Iterator[str]:
    """Return the families to run. The links come last, since their findings take most memory."""
    wanted = {family for code in codes for family in CODES[code].families}
    ordered = sorted(wanted, key=lambda family: (family == "links", family))
    return (family for family in ordered if not _is_idle(family, survey))


def _is_idle(family: str, survey: Survey) -> bool:
    """Tell whether a family has nothing to look at, which spares the import of its rules."""
    context = survey.context
    if family == "mirror":
        return not context.settings.sources
    if family == "continuity":
        return not (
            is_external(context) or os.path.lexists(context.root / context.settings.continuity)
        )
    if family in ("memory", "stale"):
        return not (context.settings.sources or survey.standing.instructions)
    return False


def _find(family: str, survey: Survey) -> list[Finding]:
    """Run one family. A code that the table does not give it would be missed by `--only`."""
    found: list[Finding] = import_module(f"vaultkit.audit.{family}").find(survey)
    if stray := {item.code for item in found} - codes_of(family):
        raise RuntimeError(f"audit/finding.py does not list {min(stray)} under {family}.")
    return found


def is_dismissed(settings: Settings, item: Finding) -> bool:
    return bool(settings.dismissed) and (
        settings.is_dismissed(item.code, item.path) or settings.is_dismissed(item.code, item.target)
    )


def known_codes(given: Iterable[str] | str) -> set[str]:
    """Read a list of codes, or a text with commas between them. An unknown code is refused."""
    listed = given if isinstance(given, str) else ",".join(given)
    codes = {code.strip().lower() for code in listed.split(",")} - {""}
    if unknown := sorted((codes or {""}) - CODES.keys()):
        from difflib import get_close_matches

        near = get_close_matches(unknown[0], CODES, n=1)
        raise VaultkitError(
            "unknown-code",
            f'There is no finding code "{unknown[0]}".',
            f"Use `{near[0]}`." if near else f"Use one of: {', '.join(CODES)}.",
        )
    return codes
