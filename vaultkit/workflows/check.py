"""`vaultkit check`: every family of findings, less what the user dismissed."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from vaultkit.audit import git, links, notes, sessions, superseded
from vaultkit.audit.finding import SEVERITIES, Finding
from vaultkit.audit.survey import Survey
from vaultkit.config import Settings
from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.graph.index import Progress

_LEVELS = ("error", "warning", "info")
_ORDER = {code: position for position, code in enumerate(SEVERITIES)}


@dataclass(frozen=True)
class CheckResult:
    """Findings, the most urgent first. `counts` has their number for each severity."""

    findings: tuple[Finding, ...]
    counts: dict[str, int]
    dismissed: int
    warnings: tuple[str, ...]

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    @property
    def ok(self) -> bool:
        """There is no error and no warning among the findings."""
        return not (self.counts["error"] or self.counts["warning"])


def check(
    context: Context, only: Iterable[str] | str | None = None, progress: Progress | None = None
) -> CheckResult:
    survey = Survey(context, progress)
    found = find_all(survey, set(SEVERITIES) if only is None else known_codes(only))
    kept = [item for item in found if not is_dismissed(context.settings, item)]
    counts = Counter(item.severity for item in kept)
    return CheckResult(
        tuple(kept),
        {level: counts[level] for level in _LEVELS},  # type: ignore[index]
        len(found) - len(kept),
        tuple(dict.fromkeys(survey.warnings)),
    )


def find_all(survey: Survey, codes: set[str]) -> list[Finding]:
    """The findings with these codes, dismissed or not, in order."""
    groups: dict[tuple[int, int], list[Finding]] = {}
    for wanted, find in _families(survey, codes):
        for item in survey.attempt(", ".join(sorted(wanted)), find) or ():
            if item.code in codes:
                groups.setdefault((_LEVELS.index(item.severity), _ORDER[item.code]), []).append(
                    item
                )
    return [
        item
        for rank in sorted(groups)
        for item in sorted(groups[rank], key=lambda item: item.path or "")
    ]


def _families(
    survey: Survey, codes: set[str]
) -> Iterator[tuple[frozenset[str], Callable[[], list[Finding]]]]:
    for family in (sessions, notes, links, superseded, git):
        if wanted := family.CODES & codes:
            yield wanted, partial(family.find, survey)
    from vaultkit.audit import drift, memory  # late, to fit in what the link audit has freed

    for outside in (memory, drift):
        if wanted := outside.CODES & codes:
            yield wanted, partial(outside.find, survey.context)
    if survey.context.settings.sources:
        from vaultkit.audit import mirror  # slow to import, and idle without a source

        if wanted := mirror.CODES & codes:
            yield wanted, partial(mirror.find, survey.context)


def is_dismissed(settings: Settings, item: Finding) -> bool:
    return bool(settings.dismissed) and (
        settings.is_dismissed(item.code, item.path) or settings.is_dismissed(item.code, item.target)
    )


def known_codes(given: Iterable[str] | str) -> set[str]:
    listed = given if isinstance(given, str) else ",".join(given)
    codes = {code.strip().lower() for code in listed.split(",")} - {""}
    if unknown := sorted(codes - SEVERITIES.keys()) if codes else [""]:
        from difflib import get_close_matches

        near = get_close_matches(unknown[0], SEVERITIES, n=1)
        raise VaultkitError(
            "unknown-code",
            f'There is no finding code "{unknown[0]}".',
            f"Use `{near[0]}`." if near else f"Use one of: {', '.join(SEVERITIES)}.",
        )
    return codes
