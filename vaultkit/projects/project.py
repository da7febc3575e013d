"""The one type that says which project this is, and where it is on this machine."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from vaultkit.checkouts import is_checkout, main_checkout
from vaultkit.files import home_relative
from vaultkit.projects.addresses import (
    address,
    folder_here,
    is_same_remote,
    is_within,
    name_key,
)
from vaultkit.projects.remotes import remotes_of
from vaultkit.projects.subject import Subject


@dataclass(frozen=True)
class Project:
    """A project, known by its remote, and by its path if it has none.

    `root` is its main checkout or plain folder here, and None when it was not found by a folder.
    `remote` and `path` identify it: an address or "", and a portable path such as `~/code/shop`.
    `names`, `folders` and `remotes` hold every key and address by which a note may mean it.
    `is_named` means that a project note or the user gave the name, so it may span repositories.
    `is_chosen` means that the user did, perhaps to tell it from others in one repository.
    """

    title: str
    root: Path | None = None
    path: str = ""
    remote: str = ""
    names: frozenset[str] = frozenset()
    folders: frozenset[str] = frozenset()
    remotes: frozenset[str] = frozenset()
    is_named: bool = False
    is_chosen: bool = False

    @classmethod
    def at(cls, folder: Path) -> "Project":
        """Return the project that a folder belongs to. It starts no process.

        A subfolder or a linked worktree belongs to its main checkout. A submodule is a project of
        its own, and so is a folder that is outside git or does not exist.
        """
        real = Path(os.path.realpath(folder))
        # A project that is absent here must not be taken for a repository above it.
        checkout = main_checkout(real) if os.path.lexists(real) else None
        root = checkout or real
        remotes = remotes_of(checkout) if checkout else []
        project = cls.recorded(home_relative(root), remotes[0] if remotes else "")
        return replace(project, title=root.name, root=root).also_at([], remotes)

    @classmethod
    def recorded(cls, path: str, remote: str = "") -> "Project":
        """Return the project that a record gives by its portable path and its remote's URL."""
        title = (path or address(remote)).rpartition("/")[2]
        return cls(title, path=path, remote=address(remote)).also_at([path], [remote])

    @classmethod
    def named(cls, name: str) -> "Project":
        """Return the project that the user asked for by name, as with `--project`."""
        names = frozenset({name_key(name) or name})
        return cls(name, names=names, is_named=True, is_chosen=True)

    def also_at(self, folders: Iterable[str], remotes: Iterable[str]) -> "Project":
        """Add paths and URLs that notes may give: earlier ones, or another machine's."""
        more_folders = set(filter(None, map(address, folders)))
        more_remotes = set(filter(None, map(address, remotes)))
        names = set(map(name_key, more_folders | more_remotes))
        if "~" in more_folders:
            names.add(name_key(Path.home().name))
        return replace(
            self,
            names=self.names | names - {""},
            folders=self.folders | more_folders,
            remotes=self.remotes | more_remotes,
        )

    def is_same(self, other: "Project") -> bool:
        """Say whether two are one project. Their remotes decide, and paths if one has none.

        Only the naming remote counts, since unrelated projects can share an `upstream` template.
        """
        if self.remote and other.remote:
            return is_same_remote(self.remote, other.remote)
        return bool(self.path) and self.path == other.path

    def find_among(self, candidates: Iterable["Project"]) -> "Project | None":
        """Return this project's checkout among those given. Of several, the one at its own path."""
        same = [candidate for candidate in candidates if self.is_same(candidate)]
        return min(same, key=lambda found: (found.path != self.path, found.path), default=None)

    def owns(self, subject: Subject) -> bool:
        """Say whether a note with this subject is about this project."""
        is_at = self.is_at(subject)
        if not is_at and not self.is_chosen and self._has_name_only(subject):
            return False
        if self.is_named and subject.project in self.names:
            return True
        if self.is_chosen and subject.project not in ("", *map(name_key, subject.folders)):
            return False  # another named project in the same repository
        if is_at:
            return True
        if subject.is_stated and subject.remotes and self.remotes:
            return False
        return subject.project in self.names or not self.names.isdisjoint(self._names_in(subject))

    def is_at(self, subject: Subject) -> bool:
        """Say whether a note gives this very folder or remote, or a place inside one."""
        for remote in self.remotes:
            if any(is_same_remote(given, remote) for given in subject.remotes):
                return True
            if any("/" in name and remote.endswith(f"/{name}") for name in subject.names):
                return True
        own, given = self.folders | self.remotes, subject.folders + subject.remotes
        if not own.isdisjoint(given):
            return True
        if not any(is_within(inner, place) for place in own for inner in given):
            return False
        # A plain folder such as `~/code` holds many projects, and is none of them.
        return not subject.is_stated or self.root is None or is_checkout(self.root)

    def is_namesake(self, subject: Subject) -> bool:
        """Say whether a note is about another repository or folder that has this one's name."""
        return not self.is_at(subject) and self._has_name_only(subject)

    def _has_name_only(self, subject: Subject) -> bool:
        if not subject.is_stated:
            return False
        own_names = set(map(name_key, self.folders | self.remotes))
        if own_names.isdisjoint(map(name_key, subject.folders + subject.remotes)):
            return False
        if subject.remotes and self.remotes:
            return True
        # A person may give only the path that the project has on another machine.
        return subject.is_exact or any(map(self._is_other_project, subject.folders))

    def _is_other_project(self, folder: str) -> bool:
        found = folder_here(folder)
        return found is not None and not self.is_same(Project.at(found))

    def _names_in(self, subject: Subject) -> set[str]:
        names = subject.names
        if not subject.is_stated:
            # A mention of `src/shop` is a file, and not the repository `shop`.
            names = [name for name in names if "/" not in name]
        places = names + subject.folders
        if not self.remotes:
            places += subject.remotes
        return set(map(name_key, places))
