"""The audit of one project, mirrored or not, and of one fact. Neither needs a vault."""

from pathlib import Path

from vaultkit.audit import drift, memory, stale
from vaultkit.audit.finding import codes_of
from vaultkit.audit.runner import counted, in_order
from vaultkit.audit.standing import StandingNotes
from vaultkit.context import Context
from vaultkit.files import home_relative
from vaultkit.memory.claude.locate import memory_folder
from vaultkit.results.audit import CheckResult, Finding
from vaultkit.staleness.cached import Progress, VerdictCache, ranked
from vaultkit.staleness.loaded import read_loaded

PROJECT_CODES = frozenset(codes_of("memory", "drift", "stale"))


def project_notes(context: Context | None, folder: Path) -> StandingNotes:
    """Return the notes of the project that a folder is in."""
    return StandingNotes(context, VerdictCache(folder).top, start=folder)


def check_project(
    context: Context | None,
    folder: Path,
    codes: frozenset[str] | set[str] = PROJECT_CODES,
    progress: Progress | None = None,
) -> CheckResult:
    """Audit the memory and the instruction files that an agent loads in `folder`.

    A vault adds its dismissals, and its mirror's history, which dates the lines of memory.
    """
    standing = project_notes(context, folder)
    warnings: list[str] = []
    found: list[Finding] = []
    if codes & codes_of("stale"):
        found += stale.find_in(standing, warnings, progress)
    for name, family in (("memory", memory), ("drift", drift)):
        if codes & codes_of(name):
            found += family.find_in(standing)
    (own,) = standing.memories
    if not own.texts and not standing.project_instructions.get(own.project):
        warnings.append(
            f"{home_relative(own.project)} was not checked: it has no instruction file, and there "
            f"is no agent memory in {home_relative(own.folder or own.project)}."
        )
    wanted = [item for item in found if item.code in codes]
    return counted(in_order(wanted), context.settings if context else None, warnings)


def check_fact(
    context: Context | None, fact: Path, folder: Path, standing: StandingNotes | None = None
) -> CheckResult:
    """Hold one file of agent memory against the project that `folder` is in, and its expiry.

    A caller with several facts passes the project's notes, so that the mirror is read once.
    """
    standing = standing or project_notes(context, folder)
    settings = context.settings if context else None
    file = read_loaded(fact, is_memory=True)
    if file is None:
        return counted([], settings, [f"{home_relative(fact)} was not checked: it cannot be read."])
    label, mirror = standing.label(fact), None
    own_folder = memory_folder(folder)
    if fact.is_relative_to(own_folder) and (place := standing.place_of(own_folder)):
        mirror = standing.file_at(place.folder)
        copy = read_loaded(mirror / fact.relative_to(own_folder), is_memory=True)
        if copy and copy.text == file.text:
            label = standing.label(copy.path)
    verdicts = ranked(VerdictCache(folder, mirror).verdicts([file]))
    found = [stale.as_finding(standing, each._replace(file=label)) for each in verdicts.found]
    found += memory.expired(label, file.text)
    return counted(in_order(found), settings, verdicts.not_checked)
