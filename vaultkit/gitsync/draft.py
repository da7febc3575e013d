"""A vault as a command sees it, with the command's edits on top and nothing written yet."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from vaultkit.errors import VaultkitError
from vaultkit.files import inside, read_if_present


def blob_id(data: bytes, algorithm: str = "sha1") -> str:
    """The name that git gives to these bytes."""
    return hashlib.new(algorithm, b"blob %d\0" % len(data) + data).hexdigest()


def digest(data: bytes) -> str:
    """Equal for two files that differ only as autocrlf makes them differ."""
    return blob_id(data.replace(b"\r\n", b"\n"))


class Tree(Protocol):
    """A commit or a folder. Paths start at the vault's top."""

    def read(self, path: str) -> bytes | None: ...

    def listing(self, folder: str) -> dict[str, str]:
        """The files at any depth, each with its blob id where that is known for free."""

    def last_version(self, path: str) -> bytes | None:
        """What a deleted file held."""

    def ignored(self, paths: Iterable[str]) -> set[str]: ...


class FolderTree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._seen: dict[str, bytes | None] = {}

    def read(self, path: str) -> bytes | None:
        """Each file is read once, so that a plan rests on one version of it."""
        if path not in self._seen:
            is_file = (self.root / path).is_file()  # a FIFO would block for ever
            self._seen[path] = read_if_present(self.root / path) if is_file else None
        return self._seen[path]

    def listing(self, folder: str) -> dict[str, str]:
        found = {}
        for parent, folders, names in os.walk(self.root / folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            prefix = Path(parent).relative_to(self.root).as_posix() + "/"
            found.update({prefix.removeprefix("./") + name: "" for name in names})
        return found

    def last_version(self, path: str) -> bytes | None:
        return None

    def ignored(self, paths: Iterable[str]) -> set[str]:
        return set()


class Draft:
    def __init__(self, root: Path, tree: Tree | None = None, incoming: Tree | None = None) -> None:
        self.root = root
        self.disk = FolderTree(root)
        self.tree = tree or self.disk
        self.incoming = incoming  # the remote's commit, if it could not be taken in first
        self.files: dict[str, bytes | None] = {}
        self.executable: dict[str, bool] = {}
        # Uncommitted bytes that an edit has taken into account, so the checkout may lose them.
        self.replaces: dict[str, bytes | None] = {}

    def read(self, path: str) -> bytes | None:
        return self.files[path] if path in self.files else self.tree.read(path)

    def working(self, path: str) -> bytes | None:
        """The file as the person sees it, uncommitted edits and all."""
        return self.files[path] if path in self.files else self.disk.read(path)

    def listing(self, folder: str = "") -> dict[str, str]:
        found = self.tree.listing(folder)
        for path, data in self.files.items():
            if data is None:
                found.pop(path, None)
            elif not folder or path.startswith(f"{folder}/"):
                found[path] = ""
        return found

    def write(self, path: str, data: bytes | None, *, replaces: bytes | None = None) -> None:
        """Set a file's bytes, or remove it with None."""
        writable(self.root, path)
        self.files[path] = data
        if replaces is not None:
            self.replaces.setdefault(path, replaces)

    def is_free(self, path: str) -> bool:
        on_disk = path not in self.files and os.path.lexists(self.root / path)
        return not on_disk and self.read(path) is None


def writable(root: Path, path: str) -> Path:
    """Git cannot track a file behind a symlink, and one may lead out of the vault."""
    target = inside(root, path)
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
