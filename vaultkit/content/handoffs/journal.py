"""A scheduled agent's `NOTES.md` and `ASK.md`: where they are, their entries, and safe appends."""

import datetime
import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from vaultkit.content.handoffs.drive import Drive
from vaultkit.content.handoffs.fields import plain_text, tidy, without_headings
from vaultkit.core.base.arguments import PathLike, existing_folder
from vaultkit.core.base.checkouts import checkout_top
from vaultkit.core.base.dates import written_date
from vaultkit.core.base.errors import TooNew, VaultkitError
from vaultkit.core.base.files import (
    TEMP_PREFIX,
    file_error,
    inside,
    locked,
    read_if_present,
    write_atomic,
    write_new,
)
from vaultkit.core.base.machine import folder_key, state_folder
from vaultkit.core.base.results.handoffs import Question
from vaultkit.core.base.statefile import Damaged, JsonFormat
from vaultkit.core.base.text import decode, encode, newline_of, readable, split_lines
from vaultkit.core.context import Context
from vaultkit.core.git.info import git_dir
from vaultkit.core.notes.outline import Outline

_ASKED = JsonFormat(1, lambda stored: Path(stored["folder"]))

AGENT = "AGENT.md"
NOTES = "NOTES.md"
ASK = "ASK.md"
ASK_TITLE = "# Questions"
_WINDOW = 32_768
_QUESTION = re.compile(r"#{2,3}[ \t\xa0]+(q\d{1,9})\b(.*)", re.IGNORECASE)
_ANSWER = re.compile(r"[*_]*(?:answer|a)\b( ?\([^)]{0,60}\))?[*_]*:[*_]*(.*)", re.IGNORECASE)

_LOCK = "vaultkit-notes.lock"
_LOCK_SECONDS = 60
_PENDING = b"vaultkit-append-1"


def agent_folder(repo: PathLike | None) -> Path | None:
    """Return the folder that holds a scheduled agent's files: usually the repository's top."""
    start = existing_folder(repo)
    if (start / AGENT).is_file():
        return start
    if top := checkout_top(start):
        return top
    is_meant = repo is not None or any((start / name).is_file() for name in (NOTES, ASK))
    return start if is_meant else None


def agent_file(repo: PathLike | None, name: str) -> Path:
    """Return the path of `NOTES.md` or `ASK.md`, which need not exist yet."""
    folder = agent_folder(repo)
    if folder is None:
        raise VaultkitError(
            "no-repository",
            f"{Path.cwd()} is not in a repository, so it is not clear which {name} is meant.",
            "Pass --repo DIR. Cron starts in your home folder.",
        )
    path = inside(folder, Drive(folder).spelled(name))
    if os.path.lexists(path) and not path.is_file():
        raise VaultkitError("bad-file", f"{path} is not a plain file.", "Move it out of the way.")
    return path


def read_agent_file(path: Path) -> bytes:
    return Drive(path.parent).read(path.name) or b""


def open_questions(context: Context, repo: PathLike | None = None) -> list[Question]:
    """Return the open questions of `repo`, or else of this repository and of the vault."""
    folders = [agent_folder(repo)] if repo else [agent_folder(None), context.root]
    found = []
    for folder in dict.fromkeys(filter(None, folders)):
        drive = Drive(folder)
        for data in drive.read_many([drive.spelled(ASK)]).values():
            found += [question for question in questions_in(data) if not question.answer]
    return found


def note_question_in(folder: Path) -> None:
    """Record on this machine that `ask` left a question in a folder, so that `overview` finds it.

    The question itself is already saved, so a failure here is ignored.
    """
    with suppress(OSError):
        _ASKED.write(_asked_folder() / f"{folder_key(folder)}.json", {"folder": str(folder)})


def folders_with_questions() -> list[Path]:
    """Return the folders that `note_question_in` has recorded."""
    folders = []
    for file in sorted(_asked_folder().glob("*.json")):
        with suppress(OSError, Damaged, TooNew):
            if folder := _ASKED.read(file):
                folders.append(folder)
    return folders


def _asked_folder() -> Path:
    return state_folder() / "asked"


def log_entry(text: str) -> str:
    return f"## {_now()}\n\n{without_headings(tidy(text))}\n"


def question_entry(id: str, text: str) -> str:
    return f"## {id} ({_now()})\n\n{_quoted(text)}\n"


def addition(path: Path, title: str, entry: str) -> bytes:
    """Return what to append to the file for an entry. An empty file gets the title first."""
    ends = _ends(path) if path.exists() else b""
    return _addition(ends, entry if decode(ends).strip() else f"{title}\n\n{entry}")


def end_of(path: Path) -> str:
    """Return the last part of a file of any size."""
    return plain_text(_ends(path)).strip()


def last_entries(text: str, entries: int = 5, lines: int = 60) -> str:
    starts = [match.start() for match in re.finditer(r"(?m)^## ", text)]
    start = starts[-entries:][0] if len(starts) > entries else 0
    return "\n".join(text[start:].split("\n")[-lines:])


def questions_in(data: bytes) -> list[Question]:
    return [question for question, _ in _parse(split_lines(decode(data)))]


def preface_of(data: bytes) -> str:
    """Return what somebody wrote above the numbered questions."""
    lines = plain_text(data).strip().split("\n")
    end = next((n for n, line in enumerate(lines) if _QUESTION.match(line)), len(lines))
    return "\n".join(line for line in lines[:end] if not line.startswith("# ")).strip()


def with_answer(data: bytes, question: Question, text: str) -> bytes:
    lines = split_lines(decode(data))
    end = next(end for found, end in _parse(lines) if found == question)
    before = encode("".join(lines[:end]), like=data)
    answer = f"Answer ({_now()}):\n{_quoted(text)}\n"
    return before + _addition(before, answer) + data[len(before) :]


def _parse(lines: list[str]) -> list[tuple[Question, int]]:
    """Return each question, with the number of the line after its last."""
    headings = Outline("".join(lines).replace("\xa0", " ")).headings
    others = {one.line for one in headings if one.level <= 2 and lines[one.line].startswith("#")}
    # A question starts even in code, so that a fence left open hides none that was added later.
    starts = [n for n, line in enumerate(lines) if n in others or _QUESTION.match(line)]
    found = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        if heading := _QUESTION.match(lines[start].rstrip()):
            while not lines[end - 1].strip():
                end -= 1
            found.append((_question(heading[1].upper(), heading[2], lines[start + 1 : end]), end))
    return found


def _question(id: str, heading: str, lines: list[str]) -> Question:
    asked = [re.sub(r"^\s*\([^)]*\)", "", heading).strip(" :-—·")]
    answer: list[str] = []
    answered, target = None, asked
    for line in lines:
        if match := _ANSWER.match(line.strip()):
            answered, target, line = written_date(match[1] or ""), answer, match[2].strip()
        target.append(re.sub(r"^> ?", "", line.rstrip()))
    text, reply = (readable("\n".join(part)).strip() for part in (asked, answer))
    return Question(id, text, written_date(heading), reply, answered)


def _ends(path: Path) -> bytes:
    """Return the last part of a file, behind its first bytes, which tell the encoding."""
    with path.open("rb") as file:
        start = file.read(4)
        size = file.seek(0, os.SEEK_END)
        file.seek(max(len(start), (size - _WINDOW) // 2 * 2))
        return start + file.read()


def _addition(before: bytes, entry: str) -> bytes:
    """Return the entry after a blank line, with the encoding and line ends of `before`."""
    text = decode(before)
    newline = newline_of(text)
    ending = text[-4:].replace(newline, "\n")
    if not text or ending.endswith("\n\n"):
        gap = ""
    elif ending.endswith("\n"):
        gap = "\n"
    else:
        gap = "\n\n"
    data = encode((gap + entry).replace("\n", newline), like=before)
    return data[len(encode("", like=before)) :]


def _quoted(text: str) -> str:
    """Quote each line, so that none is taken for a heading or an answer."""
    return "\n".join(f"> {line}".rstrip() for line in tidy(text).split("\n"))


def _now() -> str:
    return datetime.datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %z")


@dataclass(frozen=True)
class SharedFile:
    """A file in a repository that many processes write, any of which may be killed."""

    path: Path
    pending: Path  # holds an append, and its place, while it is under way

    def append(self, data: bytes) -> None:
        """Add to the end in place. Replacing the file would lose what others add with `>>`."""
        if not self.path.exists():
            with suppress(FileExistsError):
                write_new(self.path, data)
                return
        write_atomic(self.pending, b"%s %d\n%s" % (_PENDING, self.path.stat().st_size, data))
        try:
            self._add(data)
        finally:
            self.pending.unlink()

    def replace(self, data: bytes) -> None:
        write_atomic(self.path, data)

    def recover(self) -> None:
        """Complete an append that a kill cut short, and remove leftover temporary files."""
        head, _, data = (read_if_present(self.pending) or b"").partition(b"\n")
        kind, _, start = head.partition(b" ")
        if kind == _PENDING and start.isdigit() and self.path.is_file():
            with self.path.open("rb") as file:
                file.seek(int(start))
                written = file.read(len(data))
            if written and data.startswith(written):
                self._add(data[len(written) :])
        self.pending.unlink(missing_ok=True)
        for folder in {self.path.parent, self.pending.parent}:
            for leftover in folder.glob(f"{TEMP_PREFIX}*"):
                # The folder may be a vault, where a recent file belongs to another command.
                with suppress(OSError):
                    if leftover.lstat().st_mtime < time.time() - _LOCK_SECONDS:
                        leftover.unlink()

    def _add(self, data: bytes) -> None:
        with self.path.open("ab", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            try:
                while data:
                    data = data[file.write(data) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                raise


@contextmanager
def lock_for_writing(path: Path, dry_run: bool = False) -> Iterator[SharedFile]:
    """Wait until no other vaultkit is writing a file.

    The lock lives with the repository, since cron and a terminal may disagree on the home folder.
    """
    git_dir, real = _git_dir(path.parent), path.resolve()
    lock = git_dir / _LOCK if git_dir else inside(path.parent, f".{_LOCK}")
    file = SharedFile(real, lock.with_suffix(f".{folder_key(real)}"))
    try:
        with ExitStack() as stack:
            if not dry_run:
                stack.enter_context(locked(lock, _LOCK_SECONDS))
                file.recover()
            yield file
    except TimeoutError as error:
        raise VaultkitError(
            "locked",
            f"Another vaultkit has held {lock} for {_LOCK_SECONDS} s.",
            "Run the command again when that one has ended.",
        ) from error
    except OSError as error:
        raise file_error("cannot-write", f"Could not write {path}.", error, path) from error


def _git_dir(folder: Path) -> Path | None:
    """Return the git folder, unless it has gone or a sandbox forbids writing there."""
    found = git_dir(folder)
    return found if found and (found / "HEAD").is_file() and os.access(found, os.W_OK) else None
