"""Memory and instruction files, held against the repository of their project."""

import os
from collections.abc import Container, Iterator
from dataclasses import replace
from pathlib import Path

from vaultkit.audit.editable import is_editable
from vaultkit.audit.finding import finding
from vaultkit.audit.reading import answers
from vaultkit.audit.standing import ProjectMemory, StandingNotes
from vaultkit.audit.survey import Survey
from vaultkit.checkouts import is_checkout
from vaultkit.files import home_relative
from vaultkit.results.audit import Evidence, Finding
from vaultkit.staleness.cached import Progress, VerdictCache, ranked
from vaultkit.staleness.loaded import LoadedFile
from vaultkit.staleness.verdict import Verdict, Verdicts
from vaultkit.text import some

_MAX_NAMED = 5


def find(survey: Survey) -> list[Finding]:
    return find_in(survey.standing, survey.warnings, survey.progress)


def find_in(
    standing: StandingNotes, warnings: list[str], progress: Progress | None = None
) -> list[Finding]:
    """Return one finding for each note and target, and add what was not checked to `warnings`."""
    verdicts = ranked(every_mention(standing, progress))
    warnings += verdicts.not_checked
    return [as_finding(standing, _if_editable(standing, verdict)) for verdict in verdicts.found]


def every_mention(
    standing: StandingNotes, progress: Progress | None = None, restoring: Container[str] = ()
) -> Verdicts:
    """Return a verdict for each stale mention. Its `file` is the path that a finding gives.

    `restoring` has the mirror's files whose text the agent is about to get.
    """
    found: list[Verdict] = []
    not_checked: list[str] = []
    absent, without_git = [], []
    are_here = answers(Path.is_dir, (memory.project for memory in standing.memories))
    for memory in standing.memories:
        files = dict(_memory_files(standing, memory, restoring))
        if not (memory.folder and are_here.get(memory.project)):
            if files:
                absent.append(home_relative(memory.project))
            continue
        mirror = standing.file_at(memory.mirror) if memory.mirror else None
        checkout = VerdictCache(memory.project, mirror)
        if checkout.is_repository:
            files |= _instruction_files(standing, memory.project)
        elif standing.project or (files and memory.project != Path.home()):
            without_git.append(home_relative(memory.project))
        verdicts = _labelled(checkout, files, progress)
        found += verdicts.found
        not_checked += verdicts.not_checked
    if standing.context and not standing.project and is_checkout(root := standing.context.root):
        own = {standing.label(f.path): f for f in standing.project_instructions.get(root, [])}
        found += _labelled(VerdictCache(root), own, progress).found
    if absent:
        not_checked.append(
            f"The memory of {some(absent, _MAX_NAMED)} was not checked against its code, which is "
            "not on this machine, or not mirrored from it."
        )
    if without_git:
        not_checked.append(
            f"The notes of {some(without_git, _MAX_NAMED)} were not checked against the code, "
            "which is in no git repository."
        )
    return Verdicts(tuple(_for_this_project(standing, each) for each in found), tuple(not_checked))


def as_finding(standing: StandingNotes, verdict: Verdict) -> Finding:
    fix, command = verdict.fix, None
    if verdict.replacement:
        fix = f"Run {standing.fix_advice}, which writes {verdict.replacement}."
        command = standing.command("fix", verdict.file, "--only", verdict.code)
    item = finding(
        verdict.code,
        verdict.file,
        verdict.message,
        fix,
        line=verdict.line,
        target=verdict.target,
        command=command,
    )
    if verdict.commit and verdict.date:
        item = replace(item, evidence=Evidence(verdict.commit, verdict.date))
    return replace(item, replacement=verdict.replacement)


def _for_this_project(standing: StandingNotes, verdict: Verdict) -> Verdict:
    """Leave a relative path in the user's own instructions, which every project loads."""
    if not verdict.replacement or standing.fact_at(verdict.file):
        return verdict
    from vaultkit.staleness.mentions import is_absolute  # slow to import

    shared = {standing.label(file.path) for file in standing.user_instructions}
    if verdict.file not in shared or is_absolute(verdict.replacement):
        return verdict
    fix = f"Every project loads this note. If it means this one, write {verdict.replacement}."
    return verdict._replace(fix=fix, replacement=None)


def _if_editable(standing: StandingNotes, verdict: Verdict) -> Verdict:
    if verdict.replacement and not is_editable(standing, verdict.file):
        return verdict._replace(replacement=None)
    return verdict


def _labelled(
    checkout: VerdictCache, files: dict[str, LoadedFile], progress: Progress | None
) -> Verdicts:
    labels = {str(file.path): label for label, file in files.items()}
    found, not_checked = checkout.verdicts(list(files.values()), progress, exact=True)
    return Verdicts(tuple(each._replace(file=labels[each.file]) for each in found), not_checked)


def _memory_files(
    standing: StandingNotes, memory: ProjectMemory, restoring: Container[str]
) -> Iterator[tuple[str, LoadedFile]]:
    """Yield the agent's own files, and the mirror's copies of those that the agent lacks."""
    paths = {}
    if memory.mirror:
        paths = {name: standing.file_at(memory.mirror) / name for name in memory.mirrored}
    if memory.folder:
        own = (name for name in memory.loaded if f"{memory.mirror}/{name}" not in restoring)
        paths |= {name: memory.folder / name for name in own}
    times = answers(os.path.getmtime, paths.values())
    for name, text in memory.texts.items():
        if paths[name] in times and "\0" not in text:
            file = LoadedFile(paths[name], text, times[paths[name]], is_memory=True)
            yield standing.label_of(memory, name), file


def _instruction_files(standing: StandingNotes, project: Path) -> dict[str, LoadedFile]:
    """Return a project's instruction files, and those of the user's that may speak of it.

    A subagent's memory is learned in projects. The user's own instructions are meant for all of
    them, so they are held against a project only when that one project is asked about.
    """
    shared = [
        file
        for file in standing.user_instructions
        if standing.project or "agent-memory" in file.path.parts
    ]
    files = [*standing.project_instructions.get(project, []), *shared]
    return {standing.label(file.path): file for file in files}
