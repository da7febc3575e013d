"""Prepares the answer of `hook memory-read`: why each of some facts cannot be trusted."""

import datetime
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vaultkit.agents.hook_vault import context_or_none
from vaultkit.audit.memory import expired
from vaultkit.audit.project import check_fact, project_notes
from vaultkit.audit.runner import counted, is_dismissed
from vaultkit.audit.stale import as_finding
from vaultkit.config import CONFIG_NAME
from vaultkit.context import Context
from vaultkit.files import read_if_present
from vaultkit.gitsync.info import ref_files
from vaultkit.graph.parse import superseded_names
from vaultkit.masking.replies import masked
from vaultkit.memory.claude.locate import memory_folder
from vaultkit.memory.claude.settings import expand
from vaultkit.memory.fact import names_of
from vaultkit.memory.lookup import mirrored_places
from vaultkit.memory.places import Place
from vaultkit.notes.names import date_in, stem_of
from vaultkit.notes.properties import properties_of
from vaultkit.projects.addresses import name_key
from vaultkit.projects.project import Project
from vaultkit.results.audit import CheckResult, Finding
from vaultkit.staleness.cached import VerdictCache
from vaultkit.text import decode, readable

_MAX_DOUBTS = 6


class _Fact(NamedTuple):
    """A file that the agent has opened, its project's folder, and its vault path if mirrored."""

    file: Path
    project: Path
    mirrored: str | None


def watched(vault: str, *files: str) -> list[Path]:
    paths = [*map(Path, files), *ref_files(Path.cwd())]
    if context := context_or_none(vault):
        settings = context.settings
        paths += (context.root / name for name in (CONFIG_NAME, settings.sessions, settings.mirror))
    return paths


def prepare(vault: str, *files: str, ask_git: bool = True) -> dict[str, list[str]]:
    context = context_or_none(vault)
    return {file: doubts_about(Path(file), context, ask_git) for file in files}


def doubts_about(file: Path, context: Context | None, ask_git: bool = True) -> list[str]:
    """Return one sentence, with its proof, for each reason not to trust a fact or its copy.

    Without `ask_git`, only what an earlier check proved stale in this same text is given.
    """
    fact = _identified(file, context)
    if fact is None:
        return []
    doubts = []
    if context:
        doubts += _against_other_machines(fact, context)
        doubts += _superseding_sessions(fact, context)
    found = (
        check_fact(context, fact.file, fact.project) if ask_git else _proved_before(fact, context)
    )
    for item in found:
        if item.severity != "info":
            doubts.append(f"Line {item.line}: {item.message}" if item.line else item.message)
    if len(doubts) > _MAX_DOUBTS:
        doubts[_MAX_DOUBTS - 1 :] = ["`vaultkit check --repo .` in its project lists the rest."]
    return masked(doubts, context.root if context else None)


def _proved_before(fact: _Fact, context: Context | None) -> CheckResult:
    text = readable(decode(read_if_present(fact.file) or b""))
    notes = project_notes(context, fact.project)
    label = fact.mirrored or notes.label(fact.file)
    verdicts = VerdictCache(fact.project).last_proved(text)
    found = [as_finding(notes, verdict._replace(file=label)) for verdict in verdicts]
    return counted([*found, *expired(label, text)], context.settings if context else None, [])


def _identified(file: Path, context: Context | None) -> _Fact | None:
    places = mirrored_places(context) if context else []
    if file.is_relative_to(memory_folder(Path.cwd()).resolve()):
        return _in_agent_memory(file, Path.cwd(), places)
    if context and file.is_relative_to(context.root):
        return _in_mirror(file, file.relative_to(context.root).as_posix(), places)
    from vaultkit.memory.claude.discovery import discover

    for found in discover():
        if found.project and file.is_relative_to(found.folder.resolve()):
            return _in_agent_memory(file, expand(found.project), places)
    return None


def _in_agent_memory(file: Path, project: Path, places: list[Place]) -> _Fact:
    name = file.relative_to(memory_folder(project).resolve()).as_posix()
    here = Project.at(project)
    copies = (f"{place.folder}/{name}" for place in places if place.is_at(here))
    return _Fact(file, project, next(copies, None))


def _in_mirror(file: Path, path: str, places: list[Place]) -> _Fact | None:
    # The home folder's mirror holds the others, so the deepest folder is the right one.
    holders = (place for place in places if path.startswith(f"{place.folder}/"))
    place = max(holders, key=lambda place: len(place.folder), default=None)
    if place is None or not place.may_have_memory:
        return None
    # A copy's time says only when it was mirrored, so an equal original is judged in its place.
    original = memory_folder(place.root).resolve() / path.removeprefix(f"{place.folder}/")
    is_equal = read_if_present(original) == read_if_present(file)
    return _Fact(original if is_equal else file, place.root, path)


def _against_other_machines(fact: _Fact, context: Context) -> list[str]:
    if fact.mirrored is None:
        return []
    from vaultkit.audit.mirror import find_for_project

    def concerns_it(item: Finding) -> bool:
        if item.code not in ("mirror-conflict", "memory-retracted", "memory-behind"):
            return False
        is_named = item.path == fact.mirrored or expand(item.target or "").resolve() == fact.file
        return is_named and not is_dismissed(context.settings, item)

    found = filter(concerns_it, find_for_project(context, fact.project))
    return [f"{item.message} {item.fix}" for item in found]


def _superseding_sessions(fact: _Fact, context: Context) -> list[str]:
    text = read_if_present(fact.file) or b""
    names = {stem_of(name).casefold() for name in names_of(fact.file.name, text)}
    sessions = dict(_sessions_naming(names, context))
    if not sessions:
        return []
    if fact.mirrored and (copy := read_if_present(context.root / fact.mirrored)):
        # The audit knows from git whether the copy was corrected. It is slow, so it comes last.
        from vaultkit.commands.check import check

        found = check(context, "superseded", None) if copy == text else ()
        return [item.message for item in found if item.path == fact.mirrored]
    changed, own_names = fact.file.stat().st_mtime, Project.at(fact.project).names
    doubts = []
    for session, project in sessions.items():
        day = date_in(session.name) or datetime.date.max
        is_older = changed < session.stat().st_mtime and datetime.date.fromtimestamp(changed) <= day
        if is_older and name_key(project) in own_names:
            doubts.append(f"{session} superseded this fact, and it has not changed since.")
    return doubts


def _sessions_naming(names: set[str], context: Context) -> Iterator[tuple[Path, str]]:
    """Yield each session whose `supersedes` has one of these names, and that session's project."""
    for session in sorted((context.root / context.settings.sessions).rglob("*.md")):
        text = decode(read_if_present(session) or b"")
        if "supersedes" not in text:
            continue
        properties = properties_of(text)
        if any(stem_of(name).casefold() in names for name in superseded_names(properties)):
            yield session, str(properties.get("project", ""))
