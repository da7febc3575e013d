"""Reads the person's own changed files, once, for `--include`, `--all` and `link`."""

import os
import shlex
from collections.abc import Iterable, Sequence
from functools import cached_property

from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.files import is_hidden, read_note, typed_path
from vaultkit.gitsync.branch import obstacle, queue_of
from vaultkit.gitsync.change import Edit
from vaultkit.gitsync.draft import writable
from vaultkit.gitsync.objects import EXECUTABLE, CommitTree, ignored_paths
from vaultkit.gitsync.repo import Repo
from vaultkit.gitsync.uncommitted import uncommitted_paths, unmerged_paths
from vaultkit.sessions.linking import no_index

MAX_INCLUDED_BYTES = 100_000_000


class Includes:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.repo = Repo.find(context.root)
        self.edits: dict[str, Edit] = {}
        self.warnings: list[str] = []

    @cached_property
    def _tree(self) -> CommitTree:
        assert self.repo
        return CommitTree(self.repo, self.repo.commit_at("HEAD"))

    def add_named(self, names: Sequence[str | os.PathLike[str]]) -> None:
        """A folder means its changed files, deletions too."""
        changed = uncommitted_paths(self.repo) if self.repo and names else []
        for name in names:
            path = self._locate(name)
            writable(self.context.root, path)
            found = [p for p in changed if path in (p, ".") or p.startswith(f"{path}/")]
            if found:
                self.add(found)
            elif not (self.context.root / path).exists():
                raise VaultkitError("bad-file", f"{name} does not exist.", "Check the path.")
            elif self.repo and ignored_paths(self.repo, [path]):
                raise VaultkitError(
                    "ignored",
                    f"git ignores {path}, so it cannot be included.",
                    "Leave it out, or take its rule out of .gitignore.",
                )
            elif self.repo:
                self.warnings.append(f"{path} has no uncommitted changes to include.")

    def add_all(self) -> None:
        """Notes and attachments: what Obsidian shows, so not its settings or its trash."""
        if problem := self.repo and obstacle(self.repo):
            fix = "--all cannot tell your own changes until then."
            raise VaultkitError("busy-checkout", problem, fix)
        changed = uncommitted_paths(self.repo) if self.repo else []
        self.add(path for path in changed if not is_hidden(path))

    def add_untracked(self, paths: Iterable[str]) -> None:
        if repo := self.repo:
            self.add(path for path in paths if repo.prefix + path not in self._tree.entries)

    def add(self, paths: Iterable[str]) -> None:
        paths = list(paths)
        if conflicts := self.repo and paths and unmerged_paths(self.repo).intersection(paths):
            raise VaultkitError(
                "conflict",
                f"{min(conflicts)} is in a merge conflict, so it cannot be included.",
                "Settle it and `git add` it first.",
            )
        for path in paths:
            file = self.context.root / path
            if file.is_symlink() or (file.exists() and not file.is_file()):
                self.warnings.append(f"{path} is not a plain file; commit it with git itself.")
            elif self.repo:
                self._read(self.repo, self._tree, path)

    def require_index(self) -> None:
        """Its link is added to the committed index, so there must be one."""
        settings = self.context.settings
        if not writable(self.context.root, settings.index).is_file():
            raise no_index(settings)
        if not self.repo or settings.index in self.edits or self.repo.holds(settings.index):
            return
        queued = queue_of(self.repo).read()[0]
        if not any(edit.path == settings.index for r in queued for edit in r.change.edits):
            raise VaultkitError(
                "untracked-index",
                f"{settings.index} is not in git yet, and vaultkit commits only its own lines.",
                f"Add `--include {shlex.quote(settings.index)}` to commit it as it stands.",
            )

    def _locate(self, name: str | os.PathLike[str]) -> str:
        """In another folder, `.` or `README.md` must not be taken for the vault's."""
        if name == "":
            raise VaultkitError("bad-file", "--include is empty.", "Name a file or a folder.")
        here = typed_path(name).absolute()
        return self.context.locate(here if os.path.lexists(here) else name)

    def _read(self, repo: Repo, tree: CommitTree, path: str) -> None:
        file = self.context.root / path
        try:
            data = read_note(file, MAX_INCLUDED_BYTES) if file.exists() else None
        except OSError as error:
            raise VaultkitError(
                "bad-file",
                f"{path} cannot be included: {error.strerror}.",
                "Leave it out, or commit it with git itself.",
            ) from error
        entry = tree.entries.get(repo.prefix + path)
        executable = entry is not None and entry.mode == EXECUTABLE
        if data is not None and repo.config.get("core.filemode") == "true":
            executable = bool(file.stat().st_mode & 0o100)
        self.edits[path] = Edit(path, tree.read(path), data, included=True, executable=executable)
