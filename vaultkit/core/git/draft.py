"""A vault as a command sees it, with the command's edits on top and nothing written yet."""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import (
    explain,
    inside,
    is_evicted,
    not_downloaded,
    read_if_present,
    write_atomic,
)
from vaultkit.core.base.text import caseless, decode, stand_in
from vaultkit.core.git.spelling import Fold, PathSpelling


def blob_id(data: bytes, algorithm: str = "sha1") -> str:
    """Return the name that git gives to these bytes."""
    return hashlib.new(algorithm, b"blob %d\0" % len(data) + data).hexdigest()


def digest(data: bytes) -> str:
    """Hash a file so that its line ends, which autocrlf changes, make no difference."""
    return blob_id(data.replace(b"\r\n", b"\n"))


def is_text(data: bytes) -> bool:
    """Tell a note from what git-crypt or LFS leaves in its place, and from other binary data."""
    return "\0" not in decode(data) and not stand_in(data)


class Origin(NamedTuple):
    """Where a text came from, which decides how openly it may be stored."""

    note: str = ""  # the vault path at which it was, or would be, stored
    project: str = ""  # the project in whose agent memory it is


# The owner, or their agent, typed this text or named its file in order to send it.
SENT = Origin()


class Tree(Protocol):
    """A commit or a folder. Paths start at the vault's top."""

    @property
    def fold(self) -> Fold | None:
        """Return how two new paths are compared, or None if they are compared exactly."""

    def spelled(self, path: str) -> str:
        """Return the tree's own spelling of a path, as far as it has that path."""

    def read(self, path: str) -> bytes | None: ...

    def listing(self, folder: str) -> dict[str, str]:
        """List the files at any depth, each with its blob id where that needs no reading."""

    def ignored(self, paths: Iterable[str]) -> set[str]: ...

    def refuse_submodule(self, path: str) -> None:
        """Raise VaultkitError if the path belongs to another repository."""


class FolderTree:
    fold: Fold | None = None

    def __init__(self, root: Path) -> None:
        self.root = root
        self._seen: dict[str, bytes | None] = {}
        self._names: dict[str, set[str]] = {}

    def spelled(self, path: str) -> str:
        folder, _, name = path.rpartition("/")
        start = f"{self.spelled(folder)}/" if folder else ""
        if start not in self._names:
            self._names[start] = set()
            with suppress(OSError):
                self._names[start] = {entry.name for entry in (self.root / start).iterdir()}
        names = self._names[start]
        # Only a disk that ignores the difference finds a file by a name that it does not list.
        if name not in names and os.path.lexists(self.root / path):
            name = PathSpelling(caseless, names).of(name)
        return start + name

    def read(self, path: str) -> bytes | None:
        """Each file is read once, so that a plan rests on one version of it."""
        if path not in self._seen:
            file = self.root / path
            # A FIFO would block for ever.
            self._seen[path] = read_if_present(file) if file.is_file() else None
        return self._seen[path]

    def listing(self, folder: str) -> dict[str, str]:
        found = {}
        for parent, folders, names in os.walk(self.root / folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            prefix = (Path(parent).relative_to(self.root).as_posix() + "/").removeprefix("./")
            found.update({prefix + name: "" for name in names})
        return found

    def ignored(self, paths: Iterable[str]) -> set[str]:
        return set()

    def refuse_submodule(self, path: str) -> None:
        pass


class Draft:
    """A path may be given in any spelling that names the file. `files` has the tree's own."""

    def __init__(self, root: Path, tree: Tree | None = None, incoming: Tree | None = None) -> None:
        self.root = root
        self.disk = FolderTree(root)
        self.tree = tree or self.disk
        self.incoming = incoming  # the remote's commit, if it could not be taken in first
        self.files: dict[str, bytes | None] = {}
        self.executable: dict[str, bool] = {}
        # Uncommitted bytes that an edit has taken into account, so the checkout may lose them.
        self.replaces: dict[str, bytes | None] = {}
        self.origins: dict[str, list[Origin]] = {}
        self.kept: dict[str, bytes] = {}  # written to the checkout, and not committed
        self.when_landed: list[Callable[[], None]] = []  # run once a job's draft is in the vault
        self._written = PathSpelling(self.tree.fold)

    def spelled(self, path: str) -> str:
        """Return the spelling under which a path is, or would be, committed."""
        return self._written.of(self.tree.spelled(path))

    def read(self, path: str) -> bytes | None:
        path = self.spelled(path)
        return self.files[path] if path in self.files else self.tree.read(path)

    def working(self, path: str) -> bytes | None:
        """Read the file as the person sees it, uncommitted edits and all."""
        path = self.spelled(path)
        if path in self.kept:
            return self.kept[path]
        return self.files[path] if path in self.files else self.disk.read(path)

    def listing(self, folder: str = "") -> dict[str, str]:
        """List the files at any depth. Each path starts with the folder as it was given."""
        spelled = self.spelled(folder)
        found = self.tree.listing(spelled)
        for path, data in self.files.items():
            if data is None:
                found.pop(path, None)
            elif not folder or path.startswith(f"{spelled}/"):
                found[path] = ""
        if spelled == folder:
            return found
        return {folder + path.removeprefix(spelled): blob for path, blob in found.items()}

    def write(
        self, path: str, data: bytes | None, *origins: Origin, replaces: bytes | None = None
    ) -> None:
        """Set a file's bytes, or remove it with None.

        Give the origin of any text that the file did not hold. No new file is committed without.
        """
        path = self.spelled(path)
        writable(self.root, path)
        self.tree.refuse_submodule(path)
        self.files[path] = data
        self._written.add(path)
        if replaces is not None:
            self.replaces.setdefault(path, replaces)
        if origins:
            self.origins.setdefault(path, []).extend(origins)

    def keep(self, path: str, data: bytes) -> None:
        """Put bytes in the checkout alone. Whatever is committed at the path stays as it is."""
        writable(self.root, path)
        self.kept[self.spelled(path)] = data

    def keep_ignored(self, folder: str, name: str, data: bytes) -> None:
        """Keep a file in a folder that git ignores whole, so that no later commit takes it."""
        self.keep(f"{folder}/.gitignore", b"*\n")
        self.keep(f"{folder}/{name}", data)

    def write_kept(self) -> None:
        """Write what is kept. It comes before any removal, so that a crash loses nothing."""
        for path, data in self.kept.items():
            target = writable(self.root, path)
            if read_if_present(target) != data:
                target.parent.mkdir(parents=True, exist_ok=True)
                write_atomic(target, data)

    def is_free(self, path: str) -> bool:
        """Tell whether a new file can have this path without taking the place of another."""
        path, file = self.spelled(path), self.root / path
        on_disk = path not in self.files and (os.path.lexists(file) or is_evicted(file))
        return not on_disk and path not in self.kept and self.read(path) is None


def writable(root: Path, path: str) -> Path:
    """Return the file at a vault path, or refuse if it cannot safely be written.

    Git cannot track a file behind a symlink, and one may lead out of the vault.
    """
    target = inside(root, path)
    if is_evicted(target):
        raise VaultkitError("bad-file", *explain(not_downloaded(path)))
    for part in (target, *target.parents):
        if part == root:
            break
        if part.is_symlink():
            problem = "is a symlink"
        elif part != target and part.exists() and not part.is_dir():
            problem = "is a file, where a folder is needed"
        else:
            continue
        raise VaultkitError(
            "bad-path",
            f"{part.relative_to(root).as_posix()} {problem}, so {path} cannot be written.",
            "Move it away, or name the real place in vaultkit.toml.",
        )
    return target
