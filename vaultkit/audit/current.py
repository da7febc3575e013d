"""The notes that claim to be true now: memory, the index and instruction files."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from vaultkit.context import Context
from vaultkit.files import home_relative, read_note, within
from vaultkit.memory.claude import config_folder, expand
from vaultkit.memory.layout import is_conflict_copy, mirror_folder
from vaultkit.text import decode, readable

K = TypeVar("K")
V = TypeVar("V")

STALL_SECONDS = 2.0
_MAX_STALLS = 2
_INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")


@dataclass(frozen=True)
class Note:
    path: str  # from the vault's top, or `~/…` outside it
    text: str
    project: Path | None = None  # the folder that it speaks of, if it has one


def answers(ask: Callable[[K], V], items: Iterable[K]) -> dict[K, V]:
    """Ask the disk about each item. One that fails or hangs gets no answer."""
    pending = iter(list(dict.fromkeys(items)))
    found: dict[K, V] = {}

    def work() -> None:
        for item in pending:
            with suppress(OSError, ValueError):
                found[item] = ask(item)

    stalls = 0
    while stalls < _MAX_STALLS:
        before = len(found)
        try:
            within(STALL_SECONDS, work)
            break
        except TimeoutError:
            stalls += len(found) == before
    return found.copy()


def read_texts(paths: Iterable[Path]) -> dict[Path, str]:
    def read(path: Path) -> str:
        if not path.is_file():  # opening a FIFO would block
            raise FileNotFoundError(path)
        return readable(decode(read_note(path)))

    return answers(read, paths)


def read_memory(folder: Path, skipped: Iterable[Path] = ()) -> dict[str, str]:
    """Each note of a memory folder by its path there. An unreadable one reads as binary."""
    others = set(skipped)

    def notes_in(top: Path) -> dict[str, Path]:
        paths: dict[str, Path] = {}
        for parent, folders, names in os.walk(top):
            here = Path(parent)
            folders[:] = (f for f in folders if f[0] != "." and here / f not in others)
            prefix = f"{here.relative_to(top).as_posix()}/".removeprefix("./")
            notes = (n for n in names if n[0] != "." and n.lower().endswith(".md"))
            paths |= {prefix + n: here / n for n in notes if not is_conflict_copy(n)}
        return dict(sorted(paths.items()))

    paths = answers(notes_in, [folder]).get(folder, {})
    texts = read_texts(paths.values())
    return {name: texts.get(path, "\0") for name, path in paths.items()}


def mirrors(context: Context) -> dict[str, tuple[str, dict[str, str]]]:
    """For each source, its folder in the vault and the notes there."""
    settings = context.settings
    folders = {source: mirror_folder(settings, source) for source in settings.sources}
    tops = [context.root / folder for folder in folders.values()]
    return {
        source: (folder, read_memory(context.root / folder, tops))
        for source, folder in folders.items()
    }


def instruction_files(context: Context) -> list[Note]:
    """The vault's, the user's and each source project's, once each."""
    projects = (context.root, *map(expand, context.settings.sources))
    owners: dict[Path, Path | None] = {
        config_folder() / "CLAUDE.md": None,
        expand(os.environ.get("CODEX_HOME") or "~/.codex") / "AGENTS.md": None,
    }
    for project in projects:
        for name in _INSTRUCTIONS:
            owners.setdefault(project / name, project)
    texts = read_texts(owners)
    # `CLAUDE.md` is often a symlink to `AGENTS.md`.
    once = {real: path for path, real in answers(os.path.realpath, texts).items()}
    return [Note(label(context, path), texts[path], owners[path]) for path in once.values()]


def label(context: Context, path: Path) -> str:
    inside = path.is_relative_to(context.root)
    return path.relative_to(context.root).as_posix() if inside else home_relative(path)
