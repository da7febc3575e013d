"""Runs git: no prompt, a time limit, and no repository inherited from the caller."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from vaultkit.errors import VaultkitError

LOCAL_SECONDS = 120.0
_PIPE_BYTES = 512  # this much is always sent in one write

# Git sets these for its hooks. Obeying them would aim vaultkit at the caller's repository.
_INHERITED = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
)
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_OPTIONAL_LOCKS": "0",  # or `status` takes index.lock from under another program
}
_environment_lock = threading.Lock()


class GitError(Exception):
    """Git failed or ran out of time. The text is what git said."""


class GitTimeout(GitError):
    pass


@dataclass(frozen=True)
class Output:
    code: int
    data: bytes
    errors: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.data).removesuffix("\n")

    @property
    def fields(self) -> list[str]:
        """The output of a command run with `-z`."""
        return os.fsdecode(self.data).split("\0")[:-1]


@dataclass(frozen=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)

    def run(
        self, *args: str, stdin: bytes = b"", check: bool = True, seconds: float = LOCAL_SECONDS
    ) -> Output:
        with self.started(*args) as process:
            try:
                data, errors = _communicate(process, stdin, seconds)
            except subprocess.TimeoutExpired:
                raise GitTimeout(f"git gave no answer in {seconds:g} s") from None
        output = Output(process.returncode, data, errors.decode(errors="replace").strip())
        if check and output.code:
            raise GitError(output.errors or output.text or f"git exited with {output.code}")
        return output

    def value(self, *args: str) -> str | None:
        """What a query prints, or None when git has no answer."""
        output = self.run(*args, check=False)
        return output.text if output.code == 0 and output.data else None

    @contextmanager
    def started(self, *args: str) -> Iterator["subprocess.Popen[bytes]"]:
        """A running git with all three pipes, stopped on the way out if it has not ended."""
        try:
            import git
        except ImportError as error:  # GitPython looks for git as it loads
            raise VaultkitError(
                "no-git", "git was not found.", "Install git 2.34 or later, and put it on PATH."
            ) from error
        if not self.folder.is_dir():  # GitPython would fall back on the current folder
            raise GitError(f"{self.folder} is gone")
        with _without_inherited_repository():
            handle = git.Git(self.folder).execute(
                [git.Git.GIT_PYTHON_GIT_EXECUTABLE, *args],
                as_process=True,
                istream=subprocess.PIPE,
                env={**_UNATTENDED, **self.env},
                # Without a controlling terminal, ssh cannot ask for a password either.
                start_new_session=True,
            )
        process = handle.proc
        assert process is not None
        try:
            yield process
        finally:
            _stop(process)


def _communicate(
    process: "subprocess.Popen[bytes]", stdin: bytes, seconds: float
) -> tuple[bytes, bytes]:
    """Wait for git, but not for a hook's background job that has inherited its pipes."""
    if len(stdin) > _PIPE_BYTES:  # Python cannot resume sending it
        return process.communicate(stdin, timeout=seconds)
    deadline = time.monotonic() + seconds
    while True:
        had_ended = process.poll() is not None
        try:
            return process.communicate(stdin or None, timeout=0.25)
        except subprocess.TimeoutExpired as expired:
            if had_ended:
                return expired.stdout or b"", expired.stderr or b""
            if time.monotonic() > deadline:
                raise
            stdin = b""


@contextmanager
def _without_inherited_repository() -> Iterator[None]:
    """GitPython can add variables to a child's environment, but not remove them."""
    with _environment_lock:
        hidden = {name: os.environ.pop(name) for name in _INHERITED if name in os.environ}
        try:
            yield
        finally:
            os.environ.update(hidden)


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """Stop git with its ssh or hook. On SIGTERM it removes its own lock files."""
    if process.poll() is None:
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        else:
            for number in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, number)
                    process.wait(2)
    for pipe in (process.stdin, process.stdout, process.stderr):
        if pipe:
            with suppress(OSError):
                pipe.close()
