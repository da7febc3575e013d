"""Memory and instruction files, checked against the repository of their project."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from vaultkit.core.base.checkouts import is_checkout
from vaultkit.core.base.files import home_relative, map_with_timeout, within
from vaultkit.core.base.results.checks import Evidence, Finding
from vaultkit.core.base.text import some
from vaultkit.core.git.runner import GitError
from vaultkit.services.checks.finding import Rule, check, finding
from vaultkit.services.checks.loaded import UNREADABLE, LoadedFile
from vaultkit.services.checks.scope import CheckFailure, CheckScope
from vaultkit.services.checks.staleness.findings import RepoFinding, RepoFindings
from vaultkit.services.checks.staleness.repo_check import RepoCheck, ranked
from vaultkit.services.checks.standing import MemoryTexts, StandingNotes

_MAX_NAMED = 5


@check(
    Rule(
        "stale-reference", "warning", "Names that the code has lost", "notes", 30, is_fixable=True
    ),
    Rule("stale-status", "warning", "Open work that was merged", "notes", 30),
    Rule("needs-review", "info", "Facts worth checking again", "notes", 65),
    is_slow=True,
)
def against_the_code(scope: CheckScope) -> Iterator[Finding]:
    standing = scope.standing
    found = tuple(_for_this_project(standing, each) for each in _every_mention(scope))
    if scope.every_mention:
        yield from (_as_finding(standing, item) for item in found)
        return
    for item in ranked(RepoFindings(found)).found:
        is_manual = item.replacement and not standing.is_editable(item.file)
        yield _as_finding(standing, item._replace(replacement=None) if is_manual else item)


def _every_mention(scope: CheckScope) -> Iterator[RepoFinding]:
    """Yield a finding for each stale mention. Its `file` is the path as `check` prints it."""
    standing, absent, without_git = scope.standing, [], []
    are_here = map_with_timeout(Path.is_dir, (memory.project for memory in standing.memories))
    for memory in standing.memories:
        files = dict(_memory_files(scope, memory))
        if not (memory.folder and are_here.get(memory.project)):
            if files:
                absent.append(home_relative(memory.project))
            if scope.kind == "notes":  # `check --repo` may have judged the same text
                yield from _last_proved(RepoCheck(memory.project), files)
            continue
        mirror = standing.file_at(memory.mirror) if memory.mirror else None
        checkout = RepoCheck(memory.project, mirror)
        if checkout.is_repository:
            files |= _instruction_files(standing, memory.project)
        elif standing.project or (files and memory.project != Path.home()):
            without_git.append(home_relative(memory.project))
        yield from _findings(scope, checkout, files)
    if scope.kind == "vault" and is_checkout(standing.root):
        own = standing.project_instructions.get(standing.root, [])
        files = {standing.label(file.path): file for file in own}
        yield from _findings(scope, RepoCheck(standing.root), files)
    if absent:
        scope.not_checked.append(
            f"The memory of {some(absent, _MAX_NAMED)} was not checked against its code, which is "
            "not on this machine, or not mirrored from it."
        )
    # A folder outside git has no history to check, and need not hear so at each start and read.
    if without_git and scope.kind != "notes" and not scope.is_brief:
        scope.not_checked.append(
            f"The notes of {some(without_git, _MAX_NAMED)} were not checked against the code, "
            "which is in no git repository."
        )


def _findings(
    scope: CheckScope, checkout: RepoCheck, files: dict[str, LoadedFile]
) -> list[RepoFinding]:
    """Ask git, or else, if there is no time for that, return what it last proved of these texts."""
    name = home_relative(checkout.top)
    try:
        findings = _in_time(scope, checkout, list(files.values()))
    except GitError as error:
        scope.failures.append(CheckFailure.of_git(error).after(f"{name} was not checked."))
        return []
    if findings is not None:
        scope.not_checked += findings.not_checked
        labels = {str(file.path): label for label, file in files.items()}
        return [item._replace(file=labels[item.file]) for item in findings.found]
    if checkout.is_repository:
        scope.not_checked.append(
            f"Not checked in time: whether the code of {name} still agrees. "
            "Run `vaultkit check --repo .` there."
        )
    return _last_proved(checkout, files)


def _last_proved(checkout: RepoCheck, files: dict[str, LoadedFile]) -> list[RepoFinding]:
    return [
        item._replace(file=label)
        for label, file in files.items()
        for item in checkout.last_proved(file.text)
    ]


def _in_time(
    scope: CheckScope, checkout: RepoCheck, files: list[LoadedFile]
) -> RepoFindings | None:
    # A few notes are checked while an agent waits, so a cached answer must need no `git status`.
    ask = partial(checkout.findings, files, scope.progress, exact=scope.kind != "notes")
    if scope.deadline is None or (scope.kind == "notes" and checkout.has_answers(files)):
        return ask()
    with suppress(TimeoutError):
        if (seconds := scope.deadline - time.monotonic()) > 0:
            return within(seconds, ask)
    return None


def _as_finding(standing: StandingNotes, item: RepoFinding) -> Finding:
    fix, command = item.fix, None
    if item.replacement:
        fix = f"Run {standing.fix_advice}, which writes {item.replacement}."
        command = standing.command("fix", item.file, "--only", item.code)
    result = finding(
        item.code,
        item.file,
        item.message,
        fix,
        line=item.line,
        target=item.target,
        command=command,
    )
    if item.commit and item.date:
        result = replace(result, evidence=Evidence(item.commit, item.date))
    return replace(result, replacement=item.replacement)


def _for_this_project(standing: StandingNotes, item: RepoFinding) -> RepoFinding:
    """Leave a relative path in the user's own instructions, which every project loads."""
    if not item.replacement or standing.fact_at(item.file):
        return item
    from vaultkit.services.checks.staleness.mentions import is_absolute  # slow to import

    shared = {standing.label(file.path) for file in standing.user_instructions}
    if item.file not in shared or is_absolute(item.replacement):
        return item
    fix = f"Every project loads this note. If it means this one, write {item.replacement}."
    return item._replace(fix=fix, replacement=None)


def _memory_files(scope: CheckScope, memory: MemoryTexts) -> Iterator[tuple[str, LoadedFile]]:
    """Yield the agent's own files, and the mirror's copies of those that the agent lacks."""
    standing, paths = scope.standing, {}
    if memory.mirror:
        paths = {name: standing.file_at(memory.mirror) / name for name in memory.mirrored}
    if memory.folder:
        paths |= {name: memory.folder / name for name in memory.loaded.keys() - memory.restoring}
    times = map_with_timeout(os.path.getmtime, paths.values())
    for name, text in memory.texts.items():
        label = standing.label_of(memory, name)
        if paths[name] in times and UNREADABLE not in text:
            yield label, LoadedFile(paths[name], text, times[paths[name]], is_memory=True)
        elif scope.kind == "notes":
            scope.not_checked.append(f"{label} was not checked: it cannot be read.")


def _instruction_files(standing: StandingNotes, project: Path) -> dict[str, LoadedFile]:
    """Return a project's instruction files, and those of the user's that may speak of it.

    A subagent's memory is learned in projects. The user's own instructions are meant for all of
    them, so they are checked against a project only when that one project is asked about.
    """
    shared = [
        file
        for file in standing.user_instructions
        if standing.project or "agent-memory" in file.path.parts
    ]
    files = [*standing.project_instructions.get(project, []), *shared]
    return {standing.label(file.path): file for file in files}
