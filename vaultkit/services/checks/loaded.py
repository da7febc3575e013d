"""The files that an agent loads in a project: its memory and its instructions."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from vaultkit.content.memory.claude.settings import config_folder, expand
from vaultkit.content.memory.folder import read_folder
from vaultkit.content.memory.layout import is_conflict_copy
from vaultkit.core.base.files import map_with_timeout, read_note
from vaultkit.core.base.machine import codex_folder
from vaultkit.core.base.text import decode, readable
from vaultkit.core.notes.outline import Outline

# The text of a fact that cannot be read. It still exists, so its entry in the index is not dead.
UNREADABLE = "\0"
INSTRUCTION_NAMES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md")
_PROJECT_FOLDERS = (".claude/rules", ".claude/agent-memory", ".claude/agent-memory-local")
_MAX_IMPORT_DEPTH = 5  # as in Claude Code
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s`])+)")
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_NOTE_PATH = re.compile(
    r"(?:^|/)(?:(?:CLAUDE|CLAUDE\.local|AGENTS|AGENTS\.override|GEMINI|MEMORY|SKILL)\.md"
    r"|\.(?:cursor|windsurf|cline)rules|\.github/copilot-instructions\.md)$"
    r"|(?:^memory|(?:^|/)(?:memory-bank|\.github/(?:instructions|prompts|agents|skills)"
    r"|\.(?:claude|codex|agents|cursor|gemini|serena|windsurf|clinerules|memory)))/.*\.(?i:mdc?)$"
)


class LoadedFile(NamedTuple):
    path: Path
    text: str
    modified: float
    is_memory: bool  # a fact or its index, as opposed to an instruction file
    is_on_demand: bool = False  # a skill, a command or a subagent, which is loaded when it is used


def is_note_path(relative: str) -> bool:
    """Say whether a repository's file is memory or instructions, by its place and name alone."""
    return bool(_NOTE_PATH.search(relative))


def read_loaded(path: Path, *, is_memory: bool) -> LoadedFile | None:
    """Read one file. Return None if it is absent, unreadable or not text."""
    with suppress(OSError, ValueError):
        if path.is_file():  # opening a FIFO would block
            text = readable(decode(read_note(path)))
            if "\0" not in text:
                return LoadedFile(path, text, path.stat().st_mtime, is_memory)
    return None


def read_texts(paths: Iterable[Path]) -> dict[Path, str]:
    """Read each file that is text, without waiting long for a disk that is slow or away."""
    files = map_with_timeout(partial(read_loaded, is_memory=False), paths)
    return {path: file.text for path, file in files.items() if file}


def read_memory(folder: Path, skipped: tuple[str, ...] = ()) -> dict[str, str]:
    """Read each note of a memory folder by its path there, except those in `skipped` folders."""
    memory = read_folder(folder)
    files = dict.fromkeys(memory.skipped, UNREADABLE.encode()) | memory.files
    return {
        name: readable(decode(files[name]))
        for name in sorted(files)
        if name.lower().endswith(".md")
        and not name.startswith(skipped)
        and not is_conflict_copy(name)
    }


def _notes_under(folder: Path) -> list[Path]:
    """Return the Markdown files under a folder, without hidden ones and conflict copies."""
    paths = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            if name.lower().endswith(".md") and name[0] != "." and not is_conflict_copy(name):
                paths.append(Path(parent, name))
    return sorted(paths)


def project_instructions(top: Path, nested: Iterable[str] = ()) -> list[LoadedFile]:
    """Read a project's instruction files, rules and subagent memory, and what they import.

    `nested` names the instruction files in its subfolders, which an agent loads on going there.
    """
    paths = [top / name for name in (*INSTRUCTION_NAMES, ".claude/CLAUDE.md", *nested)]
    for folder in _PROJECT_FOLDERS:
        paths += _notes_under(top / folder)
    return _with_imports(paths)


def user_instructions() -> list[LoadedFile]:
    """Return the instruction files, rules and subagent memory that agents load in every project."""
    claude = config_folder()
    codex = codex_folder()
    paths = [claude / "CLAUDE.md", codex / "AGENTS.md", codex / "AGENTS.override.md"]
    return _with_imports(
        [*paths, *_notes_under(claude / "rules"), *_notes_under(claude / "agent-memory")]
    )


def _with_imports(paths: list[Path]) -> list[LoadedFile]:
    files: dict[str, LoadedFile] = {}
    for _ in range(_MAX_IMPORT_DEPTH + 1):
        imported: list[Path] = []
        # `CLAUDE.md` is often a symlink to `AGENTS.md`, and the real file is the one to name.
        for path in sorted(paths, key=os.path.islink):
            file = read_loaded(path, is_memory=False)
            if file and (real := os.path.realpath(path)) not in files:
                files[real] = file
                imported += _imports(file)
        paths = imported
    return list(files.values())


def _imports(file: LoadedFile) -> list[Path]:
    """Return the documents that a file imports with `@path`. Code and data claim nothing."""
    if not _IMPORT.search(file.text):
        return []
    outline, paths = Outline(file.text), []
    prose = (line for n, line in enumerate(outline.lines) if "@" in line and not outline.is_code(n))
    for written in _IMPORT.findall(_CODE_SPAN.sub(" ", "\n".join(prose))):
        name = written.replace("\\ ", " ").partition("#")[0].rstrip(".,;:)")
        if os.path.splitext(name)[1].lower() in ("", ".md", ".mdc", ".markdown", ".txt"):  # noqa: PTH122
            if name.startswith("~/"):
                paths.append(expand(name))
            else:
                paths.append(Path(os.path.normpath(file.path.parent / name)))
    return paths
