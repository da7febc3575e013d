"""What the graph's checks share. Each part is read when it is first needed, and once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.gitsync import history
from vaultkit.gitsync.repo import Repo
from vaultkit.gitsync.runner import GitError
from vaultkit.graph.cache import Shelf
from vaultkit.graph.index import LinkIndex, Progress, load_index
from vaultkit.graph.resolve import fold
from vaultkit.graph.scope import Scope

T = TypeVar("T")


@dataclass
class Survey:
    context: Context
    progress: Progress | None = None
    warnings: list[str] = field(default_factory=list)
    with_digests: bool = False

    @cached_property
    def index(self) -> LinkIndex:
        return load_index(self.context.root, self.progress, with_digests=self.with_digests)

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.context.root, self.context.settings)

    @cached_property
    def audited(self) -> dict[str, None]:
        """The notes and canvases that may raise findings, in order."""
        return {path: None for path in self.index.notes if not self.scope.is_quiet(path)}

    @cached_property
    def sessions(self) -> list[str]:
        return list(filter(self.context.settings.is_session, self.audited))

    @cached_property
    def indexed(self) -> set[str | None]:
        """What the index and the sub-indexes link to."""
        indexes = self.context.settings.indexes
        return {target for path in indexes for _, target in self.index.links_from(path)}

    def in_mirror(self, path: str) -> bool:
        return self.context.settings.is_mirrored(path)

    def is_found_by_place(self, path: str) -> bool:
        """Agents open mirrored facts and handoffs by their folder, so those need no link."""
        return self.in_mirror(path) or path.startswith(f"{self.context.settings.continuity}/")

    def fact_named(self, name: str) -> str | None:
        """Agents link to a fact by its `name:` as well as by its file's name."""
        return self._facts.get(fold(name))

    @cached_property
    def _facts(self) -> dict[str, str]:
        notes = self.index.notes.items()
        return {fold(note.name): path for path, note in notes if note.name and self.in_mirror(path)}

    @cached_property
    def repo(self) -> Repo | None:
        return self.attempt("git", lambda: Repo.find(self.context.root))

    @cached_property
    def renames(self) -> dict[str, str]:
        """Former paths, with their present ones."""
        return self.attempt("git's renames", self._renames) or {}

    def _renames(self) -> dict[str, str]:
        if self.repo is None:
            return {}
        shelf = Shelf(self.context.root, f"renames in {self.repo.prefix!r}")
        known = shelf.read()
        found = history.renames_by_commit(self.repo, known)
        shelf.write(
            {commit: found[commit] for commit in found.keys() - known}, known - found.keys()
        )
        return history.latest_names([history.staged_renames(self.repo), *found.values()])

    def attempt(self, what: str, action: Callable[[], T]) -> T | None:
        """A broken repository costs the checks that need it, with a warning, and no others."""
        try:
            return action()
        except (GitError, VaultkitError) as error:
            self.warnings.append(f"Could not check {what}: {error}")
            return None
