"""Tells the other machines that a project is excluded, without putting its name in the vault.

A mark is a hash of the project's path or remote. It shows nothing to a reader, although someone who
has guessed the name can confirm it.
"""

from __future__ import annotations

import hashlib
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from vaultkit.core.projects.addresses import without_host

if TYPE_CHECKING:
    from vaultkit.core.projects.project import Project


def marks_of(project: Project) -> list[str]:
    # Without its host, since an SSH alias gives that another name on each machine.
    names = (project.path, *map(without_host, sorted(project.remotes)))
    return [_mark(name) for name in dict.fromkeys(names) if name]


def is_marked(project: Project, marks: Collection[str]) -> bool:
    """Say whether a machine has excluded this project, or a folder that holds it."""
    if not marks:
        return False
    above = (str(folder) for folder in PurePosixPath(project.path).parents)
    own = [*marks_of(project), *(_mark(folder) for folder in above if folder != "~")]
    return any(mark in marks for mark in own)


def _mark(name: str) -> str:
    return hashlib.sha256(f"excluded {name}".encode(errors="replace")).hexdigest()[:12]
