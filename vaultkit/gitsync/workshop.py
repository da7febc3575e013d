"""Builds commits with the real `git commit`, away from the shared checkout.

The workshop is a linked worktree that git does not list. Every path in it is relative, so it
still belongs to its own repository after the vault is moved or copied.
"""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from vaultkit.files import inside, typed_path
from vaultkit.gitsync.objects import EXECUTABLE, Entry, set_entries, tree_of
from vaultkit.gitsync.repo import Repo
from vaultkit.gitsync.runner import Git, GitError

_COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
# `includeIf onbranch:` and per-worktree settings do not reach a detached worktree by themselves.
_CARRIED = ("user.", "author.", "committer.", "commit.", "gpg.")
_PRIVATE = {
    "core.fsmonitor": "false",
    "core.preloadindex": "false",  # threads only slow the look at a tree that is empty
    "core.sparsecheckout": "false",
    "core.splitindex": "false",
    "core.untrackedcache": "false",
    "core.fsync": "committed",  # the queued request is deleted on the strength of this commit
    "core.fsyncmethod": "batch",
    "maintenance.auto": "false",
    "gc.auto": "0",
    "submodule.recurse": "false",
}


class Refused(GitError):
    """Git would not commit: a hook said no, signing failed, or there is no identity."""


class Workshop:
    """Each run works under a name of its own, because a killed run's git may still be busy."""

    def __init__(self, repo: Repo, state: Path) -> None:
        self.repo = repo
        self._idle = state / "workshop"
        self.folder = state / f"run-{os.urandom(4).hex()}"
        self._tree, self._git_dir = self.folder / "tree", self.folder / "git"
        self._is_open = False

    def scratch(self) -> Path:
        """A new empty folder on the repository's file system."""
        self._open()
        folder = self.folder / "scratch" / os.urandom(4).hex()
        folder.mkdir(parents=True)
        return folder

    def close(self) -> None:
        if self._is_open:
            shutil.rmtree(self.folder / "scratch", ignore_errors=True)
            with suppress(OSError):
                self.folder.rename(self._idle)

    def commit(
        self,
        parents: list[str],
        message: str,
        files: Mapping[str, bytes | None],
        modes: Mapping[str, str],
        entries: Mapping[str, Entry | None] | None = None,
    ) -> str:
        """Commit `files`, and `entries` that git already holds, on top of the first parent."""
        self._open()
        hooks = self._hooks_folder()
        git = Git(self._tree, self._settings(hooks))
        is_merge = len(parents) > 1
        # Only hooks need the whole vault on disk: they may call tracked scripts.
        has_hooks = self._has_hooks(hooks)
        if has_hooks:
            git.run(
                "read-tree", "--reset", "-u", tree_of(self.repo, parents[0] if parents else None)
            )
        else:
            self._empty_tree()
            git.run("read-tree", *(parents[:1] or ["--empty"]))
        if parents:
            git.run("update-ref", "--no-deref", "HEAD", parents[0])
        else:
            git.run("symbolic-ref", "HEAD", f"refs/worktree/{os.urandom(4).hex()}")
        removed = {path: None for path, data in files.items() if data is None}
        if entries or removed:
            set_entries(self.repo, git, {**(entries or {}), **removed})
            for path in removed:
                with suppress(OSError):
                    (self._tree / path).unlink()
        self._add({path: data for path, data in files.items() if data is not None}, modes)
        merge_head = self._git_dir / "MERGE_HEAD"
        merge_head.unlink(missing_ok=True)
        if is_merge:
            merge_head.write_bytes(f"{parents[1]}\n".encode())
        # As with `git pull`, a merge does not face the commit hooks.
        options = ("--allow-empty", "--cleanup=whitespace", *(["--no-verify"] * is_merge))
        lent = self._lend_ignored() if has_hooks else []
        try:
            git.run("commit", "-q", *options, "-F", "-", stdin=message.encode(errors="replace"))
        except GitError as error:
            raise Refused(str(error)) from error
        finally:
            for link in lent:
                link.unlink(missing_ok=True)
            if not has_hooks:
                self._empty_tree()
        return git.run("rev-parse", "HEAD").text

    def _lend_ignored(self) -> list[Path]:
        """Hooks also call tools that git ignores, in `.venv` or `node_modules`."""
        options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
        lent = {}
        for path in (field.rstrip("/") for field in self.repo.git.run("ls-files", *options).fields):
            with suppress(OSError):
                (self._tree / path).symlink_to(self.repo.top / path)
                lent[self._tree / path] = re.sub(r"[\\*?[ ]", r"\\\g<0>", path)
        # A rule such as `.venv/` matches no symlink, and a hook may run `git add -A`.
        rules = "".join(f"/{pattern}\n" for pattern in lent.values())
        (self._git_dir / "lent").write_bytes(os.fsencode(rules))
        return list(lent)

    def _add(self, files: Mapping[str, bytes], modes: Mapping[str, str]) -> None:
        """Stage as `git add` would. Filters such as git-crypt need the real git directory."""
        for path, data in files.items():
            target = inside(self._tree, path)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
            target.chmod(0o755 if modes.get(path) == EXECUTABLE else 0o644)
        places = {
            "GIT_DIR": str(self.repo.git_dir),
            "GIT_WORK_TREE": str(self._tree),
            "GIT_INDEX_FILE": str(self._git_dir / "index"),
        }
        listed = os.fsencode("".join(f"{path}\0" for path in files))
        git = Git(self._tree, {**places, **_as_environment(_PRIVATE)})
        git.run("update-index", "--add", "-z", "--stdin", stdin=listed)

    def _open(self) -> None:
        if self._is_open:
            return
        for left in self.folder.parent.glob("run-*"):
            shutil.rmtree(left, ignore_errors=True)
        with suppress(OSError):
            self._idle.rename(self.folder)
        for lock in self._git_dir.glob("**/*.lock"):
            lock.unlink()
        self._tree.mkdir(parents=True, exist_ok=True)
        self._git_dir.mkdir(exist_ok=True)
        if self.repo.config.get("extensions.refstorage") == "reftable":
            (self._git_dir / "reftable").mkdir(exist_ok=True)
        common = Path(os.path.relpath(self.repo.common_dir, self._git_dir)).as_posix()
        (self._git_dir / "commondir").write_bytes(os.fsencode(f"{common}\n"))
        (self._git_dir / "HEAD").write_bytes(b"ref: refs/worktree/none\n")
        (self._tree / ".git").write_bytes(b"gitdir: ../git\n")
        self._is_open = True

    def _empty_tree(self) -> None:
        for path in self._tree.iterdir():
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path, ignore_errors=True)
            elif path.name != ".git":
                path.unlink()

    def _hooks_folder(self) -> Path:
        chosen = self.repo.config.get("core.hookspath")
        return self.repo.top / typed_path(chosen) if chosen else self.repo.common_dir / "hooks"

    def _has_hooks(self, folder: Path) -> bool:
        configured = any(key.startswith("hook.") for key in self.repo.config)
        return configured or any(os.access(folder / name, os.X_OK) for name in _COMMIT_HOOKS)

    def _settings(self, hooks: Path) -> dict[str, str]:
        carried = {
            key: value for key, value in self.repo.config.items() if key.startswith(_CARRIED)
        }
        places = {"core.hookspath": str(hooks), "core.excludesfile": str(self._git_dir / "lent")}
        return _as_environment({**carried, **_PRIVATE, **places})


def _as_environment(settings: Mapping[str, str]) -> dict[str, str]:
    """Git settings as variables, after any that the caller passed the same way."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings.items(), first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables
