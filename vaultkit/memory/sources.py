"""Choosing which projects' memory a vault mirrors. Mirroring publishes it, so it is opt-in."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vaultkit.config import Settings
from vaultkit.errors import VaultkitError
from vaultkit.files import typed_path
from vaultkit.memory.claude import expand
from vaultkit.memory.discovery import discover
from vaultkit.memory.locate import memory_folder, portable, project_root


@dataclass(frozen=True)
class Unmirrored:
    """`project` and `command` are None when no folder on this machine leads to this memory."""

    folder: Path
    files: int
    project: str | None
    command: str | None


def source_for(folder: Path) -> str:
    return portable(project_root(folder))


def mirror_command(source: str) -> str:
    return f"vaultkit init --memory {shlex.quote(source)}"


def mirrored_folders(settings: Settings) -> dict[Path, str]:
    return {memory_folder(expand(source)): source for source in settings.sources}


def unmirrored(settings: Settings) -> tuple[Unmirrored, ...]:
    mirrored = mirrored_folders(settings)
    return tuple(
        Unmirrored(f.folder, f.files, f.project, f.project and mirror_command(f.project))
        for f in discover()
        if f.folder not in mirrored
    )


def new_sources(
    settings: Settings, projects: Sequence[str | os.PathLike[str]], everything: bool
) -> tuple[list[str], list[str]]:
    """The sources to add, and warnings."""
    added, warnings = [], []
    for project in projects:
        folder = typed_path(project).absolute()
        source = source_for(folder)
        if not memory_folder(folder).is_dir() and source not in settings.sources:
            if not folder.is_dir():
                raise VaultkitError(
                    "no-project",
                    f"There is no project at {folder}, and no agent memory for it.",
                    "Give the project's own folder, such as ~/code/shop, or '~'.",
                )
            warnings.append(
                f"There is no agent memory for {source} yet, in {memory_folder(folder)}."
            )
        added.append(source)
    if everything:
        added += [found.project for found in unmirrored(settings) if found.project]
        warnings += ["No agent memory was found to add."] * (not added and not settings.sources)
    return [source for source in dict.fromkeys(added) if source not in settings.sources], warnings
