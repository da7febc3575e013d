"""The notes that claim to be true now: agent memory and instruction files.

An audit covers either a vault, with every project that it mirrors, or one project.
"""

from __future__ import annotations

import os
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from vaultkit.audit.reading import answers, read_memory
from vaultkit.context import Context
from vaultkit.files import home_relative
from vaultkit.gitsync.draft import Draft
from vaultkit.memory.claude.locate import memory_folder
from vaultkit.memory.claude.settings import expand
from vaultkit.memory.index import INDEX_NAME
from vaultkit.memory.record import Records, read_records
from vaultkit.staleness.cached import VerdictCache
from vaultkit.staleness.loaded import LoadedFile, project_instructions, user_instructions

if TYPE_CHECKING:
    from vaultkit.memory.mirror import Mirror
    from vaultkit.memory.places import Place


@dataclass(frozen=True)
class StandingNote:
    path: str  # from the vault's top, or `~/…` outside it
    text: str
    project: Path | None = None  # the folder that it speaks of, if it has one


@dataclass(frozen=True)
class ProjectMemory:
    """One project's memory: what this machine's agent loads, and what the mirror holds."""

    project: Path
    folder: Path | None  # None if it is not on this machine, or the disk did not say where it is
    loaded: dict[str, str]
    source: str | None  # what the machines' records call it, if it is mirrored
    mirror: str | None  # its folder in the vault
    mirrored: dict[str, str]

    @property
    def texts(self) -> dict[str, str]:
        """Each note by its name, as the agent has it if it does."""
        return self.mirrored | self.loaded


@dataclass
class StandingNotes:
    """What one audit covers. With a `project`, the vault only lends its mirror and settings."""

    context: Context | None
    project: Path | None = None
    places: list[Place] | None = None  # the vault's sources, if the caller has read them already
    start: Path | None = None  # where in the project the agent works, if not at its top

    @property
    def cache_root(self) -> Path:
        if self.project:
            return self.project
        assert self.context, "an audit covers a vault or a project"
        return self.context.root

    @property
    def cache_name(self) -> str:
        """Keeps the two kinds of audit apart in a folder that is both a vault and a project."""
        return "project" if self.project else "vault"

    @cached_property
    def records(self) -> Records:
        if self.context is None:
            return Records()
        draft = Draft(self.context.root)
        return answers(read_records, [draft]).get(draft, Records())

    @cached_property
    def memories(self) -> list[ProjectMemory]:
        if self.project:
            folder = memory_folder(self.start or self.project)
            return [self._memory(self.project, folder, self.place_of(folder))]
        # Where another repository has taken a project's path, the memory there is not its own.
        # Nor is memory that is not published here, and `fix` must not carry its words to the vault.
        own = [place for place in self.sources if place.may_have_memory and not place.is_stopped]
        folders = answers(memory_folder, (place.root for place in own))
        keys = {place.key for place in own}
        return [
            self._memory(place.root, folders.get(place.root) if place.key in keys else None, place)
            for place in self.sources
        ]

    @cached_property
    def project_instructions(self) -> dict[Path, list[LoadedFile]]:
        """The instruction files of each project that is here, and of the vault."""
        projects = [memory.project for memory in self.memories if memory.folder]
        # A file of that name in one of the vault's subfolders is a note like any other.
        vault = [self.context.root] if self.context and not self.project else []
        own = answers(lambda project: VerdictCache(project).instructions(project), projects)
        return answers(project_instructions, vault) | own

    @cached_property
    def user_instructions(self) -> list[LoadedFile]:
        return answers(lambda _: user_instructions(), ["user"]).get("user", [])

    @cached_property
    def instructions(self) -> list[StandingNote]:
        """Every instruction file, once each."""
        owners: dict[Path | None, list[LoadedFile]] = {None: self.user_instructions}
        owners.update(self.project_instructions.items())
        notes: dict[str, StandingNote] = {}
        for project, files in owners.items():
            for file in files:
                note = StandingNote(self.label(file.path), file.text, project)
                notes.setdefault(os.path.realpath(file.path), note)
        return list(notes.values())

    def place_of(self, folder: Path) -> Place | None:
        """Return the source that mirrors a memory folder, if one does."""
        # The project's own place comes first, which spares a look at each of the others.
        for place in sorted(self.sources, key=lambda place: place.root != self.project):
            is_in_use = place.may_have_memory and not (place.failure or place.is_stopped)
            if is_in_use and memory_folder(place.root) == folder:
                return place
        return None

    def label(self, path: Path) -> str:
        """Write a path as findings give it: from the vault's top, or else from the home folder."""
        if self.context and path.is_relative_to(self.context.root):
            return path.relative_to(self.context.root).as_posix()
        return home_relative(path)

    def file_at(self, label: str) -> Path:
        """Undo `label`."""
        if self.context and not label.startswith("~/"):
            return self.context.root / label
        return expand(label)

    def fact_at(self, label: str) -> tuple[ProjectMemory, str] | None:
        """Return the memory and the name of a note, given the agent's file or the mirror's."""
        return self._facts.get(label)

    @cached_property
    def _facts(self) -> dict[str, tuple[ProjectMemory, str]]:
        facts: dict[str, tuple[ProjectMemory, str]] = {}
        for memory in self.memories:
            facts |= {f"{memory.mirror}/{name}": (memory, name) for name in memory.mirrored}
            if folder := memory.folder:
                facts |= {self.label(folder / name): (memory, name) for name in memory.loaded}
        return facts

    @property
    def fix_advice(self) -> str:
        """The `fix` command that covers what this audit does, as a message gives it."""
        if self.project:
            return f"`vaultkit fix --repo {shlex.quote(home_relative(self.project))}`"
        return "`vaultkit fix`"

    def command(self, *arguments: str) -> tuple[str, ...]:
        """Return the arguments of a command that acts on what this audit covers."""
        if self.project:
            return (*arguments, "--repo", home_relative(self.project))
        return arguments

    def label_of(self, memory: ProjectMemory, name: str) -> str:
        """Name a note of memory by the mirror's copy, unless the agent's differs from that."""
        differs = memory.loaded.get(name) not in (None, memory.mirrored.get(name))
        if memory.folder and (differs or not memory.mirror):
            return self.label(memory.folder / name)
        return f"{memory.mirror}/{name}"

    @cached_property
    def mirror(self) -> Mirror:
        """The vault's mirror as it is in the checkout."""
        from vaultkit.memory.mirror import Mirror  # slow to import

        assert self.context, "only a vault has a mirror"
        return Mirror.read(self.context)

    def in_doubt(self, memory: ProjectMemory) -> set[str]:
        """Name a memory's missing and damaged files. An edit to one would pass for an answer."""
        place = self.mirror.place_in(memory.mirror) if memory.mirror and memory.folder else None
        if place is None or place.is_stopped:
            return set()
        survey = self.mirror.survey(place)
        lacks_index = bool(survey.doubts) and not survey.has_index
        return {*survey.doubts, *survey.damaged(), *[INDEX_NAME] * lacks_index}

    @cached_property
    def sources(self) -> list[Place]:
        """Each mirrored project's folders, in the vault and on this machine."""
        if self.places is not None:
            return self.places
        return self.mirror.places if self.context and self.context.settings.sources else []

    def _memory(self, project: Path, folder: Path | None, place: Place | None) -> ProjectMemory:
        loaded = read_memory(folder) if folder else {}
        if self.context is None or place is None:
            return ProjectMemory(project, folder, loaded, None, None, {})
        # The home folder's memory lies flat in the mirror, around the folders of the others.
        inner = tuple(
            other.folder.removeprefix(f"{place.folder}/") + "/"
            for other in self.sources
            if other.folder.startswith(f"{place.folder}/")
        )
        mirrored = read_memory(self.context.root / place.folder, inner)
        return ProjectMemory(project, folder, loaded, place.key, place.folder, mirrored)
