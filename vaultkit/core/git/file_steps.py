"""Plans what a landing does to each file in the checkout, without losing uncommitted work."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from vaultkit.core.base.files import is_evicted, not_downloaded
from vaultkit.core.base.text import caseless
from vaultkit.core.git.draft import digest
from vaultkit.core.git.objects import SUBMODULE, Difference, TreeEntry, is_stored_as, read_blob
from vaultkit.core.git.replace import Replacer, Rewrite, read_settled
from vaultkit.core.git.repo import Repo

Step = Callable[[], object]


@dataclass
class FilePlanner:
    """Paths start at the repository's top. A plan of None means that work is in the way."""

    repo: Repo
    replacer: Replacer
    changes: dict[str, Difference]
    fresh: Path  # a folder with the new version of each changed file
    is_incoming: bool
    replaces: Mapping[str, bytes | None]  # uncommitted bytes that the commit took into account
    may_merge: Callable[[str], bool]
    merge: Callable[[str, bytes, bytes, bytes], bytes | None]
    warnings: list[str]

    def plan(self) -> dict[str, Step | None]:
        """Plan every change. Removals come first, so that a file can become a folder."""
        paths = sorted(self.changes, key=lambda path: path not in self._leaving)
        return {path: self._plan(path) for path in paths}

    @cached_property
    def _leaving(self) -> set[str]:
        return {path for path, change in self.changes.items() if change.new is None}

    @cached_property
    def _leaving_in_any_case(self) -> set[str]:
        return set(map(caseless, self._leaving))

    def _plan(self, path: str) -> Step | None:
        old, new = self.changes[path]
        target = self.repo.top / path
        create = partial(self._create, path) if new else _nothing
        for parent in Path(path).parents[:-1]:
            place = self.repo.top / parent
            if place.is_symlink() or place.is_file():
                return create if new and parent.as_posix() in self._leaving else None
        if is_evicted(target):  # it may hold uncommitted edits
            raise not_downloaded(target)
        if not os.path.lexists(target):
            return create
        if target.is_dir() and not target.is_symlink():
            return self._plan_over_folder(path)
        if _is_submodule(new):
            return self._plan_submodule_over_file(path)
        if target.is_symlink() or (self.fresh / path).is_symlink():
            return self._plan_symlink(path)
        # On a disk that ignores case, `Note.md` may be the `note.md` that is about to go.
        if new and not old and caseless(path) in self._leaving_in_any_case:
            return create
        return self._plan_over_file(path)

    def _plan_over_folder(self, path: str) -> Step | None:
        """As with `git pull`, a submodule's files are left alone, and its empty folder goes."""
        old, new = self.changes[path]
        target = self.repo.top / path
        if new is None:
            return partial(self._remove_empty_folders, target) if _is_submodule(old) else _nothing
        inner = (file for file in target.rglob("*") if not file.is_dir())
        staying = (f for f in inner if f.relative_to(self.repo.top).as_posix() not in self._leaving)
        if _is_submodule(new) or not any(staying):
            return partial(self._create, path)
        return None

    def _plan_submodule_over_file(self, path: str) -> Step | None:
        target = self.repo.top / path
        seen = read_settled(target) or b""
        if not is_stored_as(self.repo, path, seen, self.changes[path].old):
            return None

        def step() -> None:
            if self.replacer.remove(target, seen):
                self._create(path)

        return step

    def _plan_symlink(self, path: str) -> Step | None:
        target, change = self.repo.top / path, self.changes[path]
        seen = os.fsencode(target.readlink()) if target.is_symlink() else target.read_bytes()
        if not any(is_stored_as(self.repo, path, seen, entry) for entry in change):
            return None
        return partial((self.fresh / path).replace, target) if change.new else target.unlink

    def _plan_over_file(self, path: str) -> Step | None:
        old, new = self.changes[path]
        target, fresh = self.repo.top / path, self.fresh / path
        seen = read_settled(target) or b""
        is_clean = is_stored_as(self.repo, path, seen, old)
        if new is None:
            if is_clean or self.replaces.get(path) == seen:
                return partial(self._remove, target, seen)
            return None
        wanted = fresh.read_bytes()
        rewrite = partial(self._rewrite, path, wanted, seen if is_clean else None)
        must_merge = self.is_incoming and not is_clean and digest(seen) != digest(wanted)
        if must_merge and (not self.may_merge(path) or rewrite(seen) is None):
            return None
        mode = fresh.stat().st_mode & 0o777 if old and old.mode != new.mode else None
        return partial(self._replace, path, rewrite, mode)

    def _rewrite(self, path: str, wanted: bytes, clean: bytes | None, now: bytes) -> bytes | None:
        if now == clean:
            return wanted
        if digest(now) == digest(wanted):
            return now
        base = self.replaces.get(path)
        if base is None:
            base = read_blob(self.repo, path, self.changes[path].old)
        return None if base is None else self.merge(path, base, now, wanted)

    def _create(self, path: str) -> None:
        target = self.repo.top / path
        if _is_submodule(self.changes[path].new):
            target.mkdir(parents=True, exist_ok=True)  # git calls a missing folder a deletion
            return
        if target.is_dir():
            with suppress(OSError):
                target.rmdir()
        self.replacer.create(target, self.fresh / path)

    def _replace(self, path: str, rewrite: Rewrite, mode: int | None) -> None:
        if not self.replacer.replace(self.repo.top / path, rewrite, mode):
            self.warnings.append(
                f"{path} has uncommitted edits on the lines that this commit changed, so the file "
                "was left as it is. `git diff` shows the difference."
            )

    def _remove(self, target: Path, seen: bytes) -> None:
        if self.replacer.remove(target, seen):
            self._remove_empty_folders(target.parent)

    def _remove_empty_folders(self, innermost: Path) -> None:
        with suppress(OSError):
            for folder in (innermost, *innermost.parents):
                if (self.repo.top / self.repo.prefix).is_relative_to(folder):
                    break
                folder.rmdir()


def _is_submodule(entry: TreeEntry | None) -> bool:
    return entry is not None and entry.mode == SUBMODULE


def _nothing() -> None:
    pass
