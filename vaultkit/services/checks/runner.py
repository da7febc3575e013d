"""`run`: the one way to check a vault, a project or a few notes."""

import time
from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import replace
from functools import partial

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import explain, within
from vaultkit.core.base.results.checks import CheckResult, Finding, Severity
from vaultkit.core.base.text import some
from vaultkit.core.git.runner import GitError
from vaultkit.services.checks.finding import (
    Check,
    codes_about_words,
    codes_of,
    finding,
    registry,
    rules_in,
)
from vaultkit.services.checks.scope import CheckFailure, CheckScope

_LEVELS: tuple[Severity, ...] = ("error", "warning", "info")
# Each check gets this long after the deadline, so that one that hangs cannot hide the others.
_GRACE_SECONDS = 0.5


def run(
    scope: CheckScope,
    codes: Set[str] | None = None,
    deadline: float | None = None,
    *,
    keep_dismissed: bool = False,
    strict: bool = False,
) -> CheckResult:
    """Return the findings that are not dismissed, the most urgent first.

    Without `codes`, every rule for this kind of scope is checked. `deadline` is a time by
    `time.monotonic`. The result's `warnings` say what could not be checked, and a caller that
    leaves them out would present that as clean. With `strict`, a rule that failed gives a
    `not-checked` finding in place of a warning, so that the result is not `ok`, and a result
    about memory has its `coverage`.
    """
    possible = rules_in(scope.kind, has_vault=scope.context is not None).keys()
    scope.codes = set(possible) if codes is None else possible & codes
    scope.deadline = deadline
    found: list[Finding] = []
    failed: dict[CheckFailure, list[str]] = {}
    for check in registry().checks:
        wanted = [code for code in (*check.codes, *check.also) if code in scope.codes]
        if wanted and (failure := _attempt(check, scope, found)):
            failed.setdefault(failure, []).extend(wanted)
    for failure, unchecked in failed.items():
        scope.failures.append(failure.after(f"Not checked: {some([*dict.fromkeys(unchecked)])}."))
    failures = scope.failures
    if not keep_dismissed:
        scope.failures = [
            f for f in failures if not is_dismissed(scope, "not-checked", f.subject, f.target)
        ]
    if strict:
        found += (
            finding("not-checked", None, f.message, f.fix, target=f.target) for f in scope.failures
        )
    else:
        scope.not_checked += (f"{failure.message} {failure.fix}" for failure in scope.failures)
    found = in_order([item for item in found if not _is_settled(scope, item)])
    kept = [x for x in found if keep_dismissed or not is_dismissed(scope, x.code, x.path, x.target)]
    counts = Counter(item.severity for item in kept)
    return CheckResult(
        tuple(kept),
        {level: counts[level] for level in _LEVELS},
        len(found) - len(kept) + (len(failures) - len(scope.failures) if strict else 0),
        tuple(dict.fromkeys([*scope.not_checked, *(scope.vault.warnings if scope.vault else ())])),
        scope.verification.coverage if strict and _is_about_memory(scope) else None,
    )


def _attempt(check: Check, scope: CheckScope, found: list[Finding]) -> CheckFailure | None:
    """Add one check's findings, even if it stops halfway. Return why it did not finish."""
    own: list[Finding] = []
    collect = partial(_collect, check, scope, own)
    try:
        if scope.deadline is None:
            collect()
        else:
            within(max(scope.deadline - time.monotonic(), 0) + _GRACE_SECONDS, collect)
    except VaultkitError as error:
        return CheckFailure(error.message, error.fix)
    except GitError as error:
        return CheckFailure.of_git(error)
    except OSError as error:
        if scope.deadline is None:
            raise  # a check that the user asked for fails with the disk's error
        cause = "It took too long." if isinstance(error, TimeoutError) else explain(error).cause
        return CheckFailure(cause, "Run `vaultkit check`.")
    finally:
        found += own
    return None


def _collect(check: Check, scope: CheckScope, found: list[Finding]) -> None:
    # `not-checked` is never filtered out, or a rule that could not run would look clean.
    wanted, declared = {*scope.codes, "not-checked"}, {*check.codes, *check.also, "not-checked"}
    for item in check.find(scope):
        if item.code not in declared:  # `--only` would miss it
            raise RuntimeError(f"{check.module}.{check.name} does not declare {item.code}.")
        if item.code in wanted:
            is_unasked = item.places is not None and not scope.with_places
            found.append(replace(item, places=None) if is_unasked else item)


def _is_about_memory(scope: CheckScope) -> bool:
    return not scope.codes.isdisjoint(codes_about_words() | codes_of("reviewed"))


def _is_settled(scope: CheckScope, item: Finding) -> bool:
    is_about_words = item.code in codes_about_words()
    return is_about_words and scope.verification.settles(
        item.code, item.path, item.line, item.target
    )


def is_dismissed(scope: CheckScope, code: str, *subjects: str | None) -> bool:
    if scope.context is None or not scope.context.settings.dismissed:
        return False
    return any(scope.context.settings.is_dismissed(code, subject) for subject in subjects)


def in_order(found: list[Finding]) -> list[Finding]:
    """Sort by severity, rule and path. `needs-review` keeps its own order, likeliest first."""
    ranks = {code: position for position, code in enumerate(registry().rules)}
    proved = {(item.path, item.target) for item in found if item.code == "stale-reference"}
    # Sorting group by group takes less memory than one sort key for each of 100,000 findings.
    groups: dict[tuple[int, int], list[Finding]] = {}
    for item in found:
        # `stale-reference` names the same path with its commit, so `dead-path` adds nothing.
        if not (item.code in ("dead-path", "dead-import") and (item.path, item.target) in proved):
            groups.setdefault((_LEVELS.index(item.severity), ranks[item.code]), []).append(item)
    for group in groups.values():
        if group[0].code != "needs-review":
            group.sort(key=lambda item: item.path or "")
    return [item for rank in sorted(groups) for item in groups[rank]]


def known_codes(given: Iterable[str] | str) -> set[str]:
    """Read a list of codes, or a text with commas between them. An unknown code is refused."""
    listed = given if isinstance(given, str) else ",".join(given)
    codes = {code.strip().lower() for code in listed.split(",")} - {""}
    known = registry().rules
    if unknown := sorted((codes or {""}) - known.keys()):
        from difflib import get_close_matches

        near = get_close_matches(unknown[0], known, n=1)
        raise VaultkitError(
            "unknown-code",
            f'There is no finding code "{unknown[0]}".',
            f"Use `{near[0]}`." if near else f"Use one of: {', '.join(sorted(known))}.",
        )
    return codes
