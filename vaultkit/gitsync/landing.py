"""Moves the shared checkout to a new commit, leaving everyone's uncommitted work as it was.

The order is files, index, branch. A journal lets the next run finish a landing that was cut short.
"""

import os
import shlex
import shutil
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

from vaultkit.files import is_hidden, read_if_present, write_atomic
from vaultkit.gitsync import locks
from vaultkit.gitsync.draft import blob_id, digest
from vaultkit.gitsync.locks import Blocked, Moved
from vaultkit.gitsync.objects import (
    SUBMODULE,
    Difference,
    Entry,
    algorithm,
    differences,
    read_blob,
    set_entries,
    tree_of,
)
from vaultkit.gitsync.queue import from_json, to_json
from vaultkit.gitsync.replace import Replacer, read_settled
from vaultkit.gitsync.repo import Repo
from vaultkit.gitsync.rules import Rules
from vaultkit.gitsync.runner import Git
from vaultkit.gitsync.workshop import Workshop

FORMAT = 1


class InTheWay(Blocked):
    def __init__(self, paths: list[str]) -> None:
        hidden = next(filter(is_hidden, paths), None)
        option = f"--include {shlex.quote(hidden)}" if hidden else "--all"
        super().__init__(
            f"Changes from the remote are not in the checkout yet, because of uncommitted work in "
            f"{', '.join(paths[:5])}. Commit it (`vaultkit sync {option}`) or undo it, then sync."
        )


@dataclass(frozen=True)
class Landing:
    branch: str
    old: str | None
    new: str
    # Incoming changes wait for a dirty file. vaultkit's own go round it.
    incoming: bool
    replaces: dict[str, bytes | None] = field(default_factory=dict)


@dataclass
class Lander:
    repo: Repo
    state: Path
    workshop: Workshop
    rules: Rules
    replacer: Replacer
    warnings: list[str]
    is_resuming: bool = False

    def recover(self) -> None:
        locks.release_own_index_lock(self.repo)
        journal = self.state / "landing.json"
        data = read_if_present(journal)
        if data is None:
            return
        with suppress(Moved, InTheWay, ValueError, TypeError):
            stored = from_json(data)
            if stored.pop("format", FORMAT) == FORMAT:
                landing = Landing(**stored)
                locks.release_own_branch_lock(self.repo, landing.branch, landing.new)
                if self.repo.commit_at(landing.new):
                    replace(self, is_resuming=True).land(landing)
        journal.unlink(missing_ok=True)

    def land(self, landing: Landing) -> list[str]:
        """Returns the vault's changed paths. Raises Blocked or Moved before changing anything."""
        repo, scratch = self.repo, self.workshop.scratch()
        old_tree = tree_of(repo, landing.old)
        changes = differences(repo.git, "diff-tree", old_tree, landing.new)
        fresh = self._check_out(changes, scratch)
        journal = self.state / "landing.json"
        with locks.index_lock(repo, scratch):
            if repo.operation():
                raise Moved
            write_atomic(journal, to_json({"format": FORMAT, **asdict(landing)}))
            try:
                with locks.branch_move(repo, landing.branch, landing.old, landing.new) as move:
                    in_the_way: list[str] = []
                    staged = self._plan_index(landing, changes, old_tree, in_the_way)
                    steps = self._plan_files(landing, changes, fresh, in_the_way)
                    if in_the_way and landing.incoming:
                        raise InTheWay(sorted({p.removeprefix(repo.prefix) for p in in_the_way}))
                    index = self._new_index(staged, scratch)
                    for step in steps:
                        step()
                    # Without this, plumbing would call every file that was just written dirty.
                    index.run("update-index", "-q", "--refresh", check=False)
                    (scratch / "index").replace(repo.git_dir / "index")
                    move()
            except (Moved, InTheWay):
                journal.unlink()
                raise
        journal.unlink()
        self.warnings += self.replacer.catch_late_saves()
        return [path.removeprefix(repo.prefix) for path in changes if path.startswith(repo.prefix)]

    def _check_out(self, changes: dict[str, Difference], scratch: Path) -> Path:
        """The new files as git would write them: line ends, filters and modes."""
        git = Git(self.repo.top, {"GIT_INDEX_FILE": str(scratch / "fresh-index")})
        set_entries(self.repo, git, {path: new for path, (_, new) in changes.items() if new})
        git.run("checkout-index", "--all", f"--prefix={(scratch / 'fresh').as_posix()}/")
        return scratch / "fresh"

    def _new_index(self, entries: dict[str, Entry | None], scratch: Path) -> Git:
        with suppress(FileNotFoundError):
            # Git tells which entries to distrust from the index's own modification time.
            shutil.copy2(self.repo.git_dir / "index", scratch / "index")
        git = Git(self.repo.top, {"GIT_INDEX_FILE": str(scratch / "index")})
        set_entries(self.repo, git, entries)
        if not (scratch / "index").exists():
            git.run("read-tree", "--empty")
        return git

    def _plan_index(
        self, landing: Landing, changes: dict[str, Difference], old_tree: str, in_the_way: list[str]
    ) -> dict[str, Entry | None]:
        staged = differences(self.repo.git, "diff-index", "--cached", old_tree)
        entries = {}
        for path, (old, new) in changes.items():
            theirs = staged[path].new if path in staged else old
            if theirs in (old, new) or path in landing.replaces:
                entries[path] = new
            elif theirs and new and (merged := self._merge_staged(landing, path, old, theirs, new)):
                entries[path] = merged
            else:
                in_the_way.append(path)
        return entries

    def _merge_staged(
        self, landing: Landing, path: str, old: Entry | None, staged: Entry, new: Entry
    ) -> Entry | None:
        texts = [read_blob(self.repo, path, entry) or b"" for entry in (old, staged, new)]
        merged = self._merge(path, *texts) if self._may_merge(landing, path) else None
        if merged is None:
            return None
        store = ("hash-object", "-w", "--stdin", f"--path={path}")
        return Entry(staged.mode, self.repo.git.run(*store, stdin=merged).text)

    def _plan_files(
        self, landing: Landing, changes: dict[str, Difference], fresh: Path, in_the_way: list[str]
    ) -> list[Callable[[], object]]:
        steps = []
        leaving = {path for path, change in changes.items() if change.new is None}
        for path in sorted(changes, key=lambda path: path not in leaving):
            step = self._plan_file(landing, path, changes[path], fresh / path, leaving)
            if step:
                steps.append(step)
            else:
                in_the_way.append(path)
        return steps

    def _plan_file(
        self, landing: Landing, path: str, change: Difference, fresh: Path, leaving: set[str]
    ) -> Callable[[], object] | None:
        """How to update one file, or None if somebody's work is in the way."""
        old, new = change
        target = self.repo.top / path
        create = partial(self.replacer.create, target, fresh)
        if SUBMODULE in (old and old.mode, new and new.mode):
            return lambda: None
        for parent in Path(path).parents[:-1]:
            place = self.repo.top / parent
            if place.is_symlink() or place.is_file():
                return create if new and parent.as_posix() in leaving else None
        if target.is_dir() and not target.is_symlink():
            inner = (p for p in target.rglob("*") if not p.is_dir())
            emptied = all(p.relative_to(self.repo.top).as_posix() in leaving for p in inner)
            return (create if emptied else None) if new else lambda: None
        if not os.path.lexists(target):
            return create if new else lambda: None
        if target.is_symlink() or fresh.is_symlink():
            return self._plan_symlink(path, change, fresh)
        seen = read_settled(target) or b""
        # On a disk that ignores case, `Note.md` may be the `note.md` that is about to go.
        if new and not old and any(gone.lower() == path.lower() for gone in leaving):
            return create
        is_clean = self._holds(path, seen, old)
        if new is None:
            taken = landing.replaces.get(path) == seen
            return partial(self._remove, target, seen) if is_clean or taken else None
        rewrite = partial(self._rewrite, landing, path, old, fresh.read_bytes(), is_clean and seen)
        if not is_clean and landing.incoming:
            wanted = digest(seen) == digest(fresh.read_bytes())
            if not wanted and not (self._may_merge(landing, path) and rewrite(seen) is not None):
                return None
        mode = fresh.stat().st_mode & 0o777 if old and old.mode != new.mode else None
        return partial(self._replace, path, rewrite, mode)

    def _plan_symlink(
        self, path: str, change: Difference, fresh: Path
    ) -> Callable[[], object] | None:
        target = self.repo.top / path
        seen = os.fsencode(target.readlink()) if target.is_symlink() else target.read_bytes()
        if not any(self._holds(path, seen, entry) for entry in change):
            return None
        return partial(fresh.replace, target) if change.new else target.unlink

    def _rewrite(
        self,
        landing: Landing,
        path: str,
        old: Entry | None,
        new: bytes,
        clean: bytes | bool,
        now: bytes,
    ) -> bytes | None:
        if now == clean:
            return new
        if digest(now) == digest(new):
            return now
        base = landing.replaces.get(path)
        if base is None:
            base = read_blob(self.repo, path, old)
        return None if base is None else self._merge(path, base, now, new)

    def _replace(
        self, path: str, rewrite: Callable[[bytes], bytes | None], mode: int | None
    ) -> None:
        if not self.replacer.replace(self.repo.top / path, rewrite, mode):
            self.warnings.append(
                f"{path} has uncommitted edits on the lines that this commit changed, so the file "
                "was left as it is. `git diff` shows the difference."
            )

    def _remove(self, target: Path, seen: bytes) -> None:
        if self.replacer.remove(target, seen):
            with suppress(OSError):
                for parent in target.parents:
                    if (self.repo.top / self.repo.prefix).is_relative_to(parent):
                        break
                    parent.rmdir()

    def _holds(self, path: str, data: bytes, entry: Entry | None) -> bool:
        """Whether git would call these bytes unchanged."""
        if entry is None:
            return False
        forms = (data, data.replace(b"\r\n", b"\n"))
        if any(blob_id(form, algorithm(self.repo)) == entry.id for form in forms):
            return True
        filtered = self.repo.git.run("hash-object", "--stdin", f"--path={path}", stdin=data)
        return filtered.text == entry.id

    def _may_merge(self, landing: Landing, path: str) -> bool:
        in_vault = path.startswith(self.repo.prefix)
        shared = in_vault and self.rules.is_shared(path.removeprefix(self.repo.prefix))
        return shared or not landing.incoming

    def _merge(self, path: str, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
        if self.is_resuming and _is_merged(base, ours, theirs):
            return ours
        return self.rules.merge(path.removeprefix(self.repo.prefix), base, ours, theirs)


def _is_merged(base: bytes, ours: bytes, theirs: bytes) -> bool:
    """A second merge may place the same new lines elsewhere, and so repeat them."""
    old, now, new = (Counter(filter(None, data.splitlines())) for data in (base, ours, theirs))
    has_added = all(now[line] >= new[line] for line in new - old)
    return old != new and has_added and all(now[line] <= new[line] for line in old - new)
