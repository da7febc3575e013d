"""Choosing which projects' memory a vault mirrors. Mirroring publishes it, so it is opt-in."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.files import home_relative, typed_path
from vaultkit.memory.claude.discovery import discover
from vaultkit.memory.claude.locate import memory_folder, slug
from vaultkit.memory.claude.settings import expand
from vaultkit.memory.mirror import Mirror
from vaultkit.memory.places import REMOTE_MARK, Place, is_opted_out, opt_out_names
from vaultkit.memory.source_list import write_sources
from vaultkit.projects.addresses import is_within
from vaultkit.projects.project import Project
from vaultkit.results.memory import Unmirrored
from vaultkit.text import plural, some

PathLike = str | os.PathLike[str]


@dataclass
class SourceChoice:
    """What `--memory`, `--all-memory` and `--no-memory` come to. Nothing is written yet."""

    no_memory: list[str]  # this machine's whole list, as it will be
    added: list[str] = field(default_factory=list)  # new sources
    chosen: dict[str, str] = field(default_factory=dict)  # source -> its project's path here
    stops_a_claimed_source: bool = False
    warnings: list[str] = field(default_factory=list)


def mirror_command(project: str) -> str:
    return f"vaultkit init --memory {shlex.quote(project)}"


def unmirrored(mirror: Mirror) -> tuple[Unmirrored, ...]:
    """List the memory on this machine that no source mirrors, and that nobody has ruled out."""
    here = [place for place in mirror.places if not place.failure and place.may_have_memory]
    found = discover({slug(place.root) for place in here if not place.is_home})
    found = [entry for entry in found if not _is_ruled_out(mirror.context, entry.project)]
    taken = {memory_folder(place.root) for place in here} if found else set()
    # What a moved project left behind has been mirrored, and is no project's memory now.
    for own in mirror.ownership.record.sources.values() if found else ():
        taken.update(memory_folder(old) for old in map(expand, own.paths[:-1]) if not old.exists())
    return tuple(
        Unmirrored(f.folder, f.files, f.project, f.project and mirror_command(f.project))
        for f in found
        if f.folder not in taken
    )


def choose_sources(
    context: Context, memory: Sequence[PathLike], all_memory: bool, no_memory: Sequence[PathLike]
) -> SourceChoice:
    """Work out what `init` adds and stops. It refuses a project that does not exist."""
    choice = SourceChoice(list(context.machine.no_memory))
    if not (memory or all_memory or no_memory):
        return choice
    mirror = Mirror.read(context)
    wanted = [_existing_project(mirror, given, choice) for given in memory]
    for project in wanted:
        source = _add(mirror, project, choice)
        names = (source, *opt_out_names(project))
        choice.no_memory = [name for name in choice.no_memory if name not in names]
    for given in no_memory:
        _stop(mirror, given, choice)
    if all_memory:
        for project in _unmirrored_projects(mirror):
            if not is_opted_out(project, choice.no_memory):
                _add(mirror, project, choice)
        if not choice.added and not context.settings.sources:
            choice.warnings.append("No agent memory was found to add.")
    return choice


def joins_by_itself(context: Context) -> bool:
    """Say whether each project that gains memory on this machine is added to this vault."""
    return bool(context.machine.auto_sync) and context.machine.all_memory == context.root


def join_new_projects(mirror: Mirror) -> Mirror:
    """Add each project that has gained memory to the sources, if this machine has asked for that.

    Returns the mirror as it is with them.
    """
    context = mirror.context
    if not joins_by_itself(context) or mirror.ownership.is_twin:
        return mirror
    choice = SourceChoice([])
    for project in _unmirrored_projects(mirror):
        _add(mirror, project, choice)
    if not choice.chosen:
        return mirror
    if choice.added:
        write_sources(context, mirror.draft, added=choice.added)
    mirror.ledger.chosen |= choice.chosen  # which also follows a project that has moved
    mirror.ledger.unannounced += (choice.chosen[source] for source in choice.added)
    settings = replace(context.settings, sources=(*context.settings.sources, *choice.added))
    return Mirror(replace(context, settings=settings), mirror.draft, mirror.ledger)


def _is_ruled_out(context: Context, path: str | None) -> bool:
    no_memory = context.machine.no_memory
    return bool(path and no_memory and is_opted_out(Project.at(expand(path)), no_memory))


def _unmirrored_projects(mirror: Mirror) -> list[Project]:
    return [Project.at(expand(found.project)) for found in unmirrored(mirror) if found.project]


def _existing_project(mirror: Mirror, given: PathLike, choice: SourceChoice) -> Project:
    folder = typed_path(given).absolute()
    project = Project.at(folder)
    if memory_folder(folder).is_dir() or _place_for(mirror, project):
        return project
    if not folder.is_dir():
        raise _no_project(given)
    choice.warnings.append(
        f"There is no agent memory for {project.path} yet, in {memory_folder(folder)}."
    )
    return project


def _no_project(given: PathLike) -> VaultkitError:
    return VaultkitError(
        "no-project",
        f"There is no project at {typed_path(given).absolute()}, and no agent memory for it.",
        "Give the project's own folder, such as ~/code/shop, or '~'.",
    )


def _place_for(mirror: Mirror, project: Project) -> Place | None:
    """Return the source that mirrors this project, or would if this machine knew of its folder."""
    for place in mirror.places:
        if place.is_at(project):
            return place
    for place in mirror.places:
        if place.checkout:
            continue
        if place.has_remote([project.remote]) or place.is_continued_by(project):
            return place
    return None


def _add(mirror: Mirror, project: Project, choice: SourceChoice) -> str:
    if place := _place_for(mirror, project):
        source = place.source
    elif project.path in (place.source for place in mirror.places):  # another project's source
        source = f"{project.path}{REMOTE_MARK}{project.remote or mirror.machine}"
    else:
        source = project.path
    if source not in (*mirror.context.settings.sources, *choice.added):
        choice.added.append(source)
    choice.chosen[source] = project.path
    return source


def _stop(mirror: Mirror, given: PathLike, choice: SourceChoice) -> None:
    project = Project.at(typed_path(given).absolute())
    named = (p for p in mirror.places if os.fspath(given) == p.source or project.path == p.source)
    place = _place_for(mirror, project) or next(named, None)
    if place is None and not (
        typed_path(given).is_dir() or memory_folder(expand(project.path)).is_dir()
    ):
        raise _no_project(given)
    if project.path in choice.chosen.values():
        problem = f"{project.path} was given to both --memory and --no-memory."
        raise VaultkitError("usage", problem, "Give it to one of them.")
    below = [p for p in mirror.places if p.checkout and is_within(p.checkout.path, project.path)]
    # A project is known by its remote, so stopping one clone stops the others.
    clones = [
        p
        for p in mirror.places
        if p.checkout and p is not place and project.remote and p.checkout.remote == project.remote
    ]
    places = list({p.key: p for p in [place, *below, *clones] if p}.values())
    names = (*(p.source for p in places), *opt_out_names(project))
    choice.no_memory += [name for name in dict.fromkeys(names) if name not in choice.no_memory]
    stopped = f"This machine neither publishes nor restores the agent memory of {project.path}."
    if clones:
        also = some([home_relative(p.root) for p in clones])
        stopped += f" That also stops {also}, with the same remote, until `--memory` names it."
    if files := sum(len(mirror.survey_of(p).on_disk) for p in places):
        choice.stops_a_claimed_source |= any(
            p.key in mirror.ownership.record.sources for p in places
        )
        folders = some([f"{p.folder}/" for p in places])
        stopped += (
            f" What was mirrored stays in the vault and its git history: {plural(files, 'file')} "
            f"in {folders}. `vaultkit prune` archives a fact, on every machine."
        )
    else:
        stopped += " The vault holds none of it."
    choice.warnings.append(stopped)
