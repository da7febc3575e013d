"""Taking git's own locks the way git does, and knowing ours from another program's."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vaultkit.core.base.files import read_if_present, when_free, within
from vaultkit.core.git.errors import Blocked, BranchMoved, git_failure
from vaultkit.core.git.repo import Repo
from vaultkit.core.git.runner import Git, GitError

WAIT_SECONDS = 3.0
_MARK = b"Held by vaultkit. If it was killed, the next `vaultkit sync` removes this.\n"


@contextmanager
def index_lock(repo: Repo, scratch: Path) -> Iterator[None]:
    lock, token = repo.git_dir / "index.lock", scratch / "token"
    if _is_marked(lock):  # a caller holds it; a killed run's lock was cleared at the start
        yield
        return
    token.write_bytes(_MARK)
    deadline = time.monotonic() + WAIT_SECONDS
    while not _claim(token, lock):
        if time.monotonic() > deadline:
            raise Blocked(
                f"Another program holds {lock}. If no git command is running, delete that file. "
                "Then run `vaultkit sync`."
            )
        time.sleep(0.005)
    try:
        yield
    finally:
        release_own_index_lock(repo)


def _claim(token: Path, lock: Path) -> bool:
    """Take the lock, or return False if it is held.

    A hard link appears with its mark already in it, so after a crash it is provably ours.
    """
    try:
        try:
            os.link(token, lock)
        except FileExistsError:
            raise
        except OSError:
            with lock.open("xb") as file:
                file.write(_MARK)
    except FileExistsError:
        return False
    return True


def release_own_index_lock(repo: Repo) -> None:
    """Remove `index.lock` if vaultkit made it. The caller must hold vaultkit's own lock."""
    if _is_marked(lock := repo.git_dir / "index.lock"):
        when_free(lambda: lock.unlink(missing_ok=True))


def _is_marked(lock: Path) -> bool:
    with suppress(OSError):
        return lock.stat().st_size == len(_MARK) and lock.read_bytes() == _MARK
    return False


def release_own_branch_lock(repo: Repo, branch: str, new: str) -> None:
    """Remove a branch lock that a power cut left, if it holds the id of our private commit."""
    lock = repo.common_dir / "refs" / "heads" / f"{branch}.lock"
    if (read_if_present(lock) or b"").strip() == new.encode():
        lock.unlink(missing_ok=True)
        (repo.git_dir / "HEAD.lock").unlink(missing_ok=True)


@contextmanager
def branch_move(repo: Repo, branch: str, old: str | None, new: str) -> Iterator[Callable[[], None]]:
    """Lock the branch at `old`; the caller moves it by calling what is yielded.

    If vaultkit dies first, git sees its input end and unlocks by itself.
    """
    options = ("-c", f"core.filesRefLockTimeout={int(WAIT_SECONDS * 1000)}")
    with Git(repo.top).started(*options, "update-ref", "-m", "vaultkit", "--stdin") as process:
        assert process.stdin and process.stdout and process.stderr
        update = f"update HEAD {new} {old or '0' * len(new)}"
        process.stdin.write(f"start\n{update}\nprepare\n".encode())
        process.stdin.flush()
        if [process.stdout.readline() for _ in range(2)][1].strip() != b"prepare: ok":
            said = process.stderr.read().decode(errors="replace").strip().partition("\n")[0]
            if repo.commit_at("HEAD") != old or repo.branch() != branch:
                raise BranchMoved
            raise Blocked(f"The branch {branch} cannot be moved. {git_failure(said, repo.git_dir)}")
        if repo.branch() != branch:
            raise BranchMoved

        def move() -> None:
            assert process.stdin and process.stderr
            process.stdin.write(b"commit\n")
            process.stdin.close()
            # Its pipes are not read to their end, which a hook's background job could put off.
            if within(60, process.wait):
                raise GitError(process.stderr.readline().decode(errors="replace"))

        yield move
